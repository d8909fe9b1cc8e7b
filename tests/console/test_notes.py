"""Reading and changing notes."""

import asyncio
from datetime import timedelta

import pytest

from scrubjay_memory.erasing import erase
from tests.conftest import only
from tests.memory.making import ANN, OWN, TEAM, forget, note, now, write


async def test_a_person_adds_edits_forgets_and_undoes(console, team):
    ann = await console.signed_in(team.ann)
    page = await ann.get((await ann.get("/")).links["Your notes"])
    page = await ann.press(page, "Add", text="I drink tea")
    assert "1 of 200 lines" in page.text
    page = await ann.press(await ann.get(page.links["I drink tea"]), "Save", text="I drink coffee")
    assert "Told by Ann in the console" in page.text
    assert "Before I drink tea After I drink coffee" in page.text.partition("What it replaced")[2]
    page = await ann.press(await ann.press(page, "Pin"), "Forget")
    assert await team.own_notes(team.ann) == []
    page = await ann.press(page, "Undo")
    assert await team.own_notes(team.ann) == ["I drink coffee"]
    assert "undone" in page.text
    assert "I drink coffee" in (await ann.get("/search?q=coffee")).links


async def test_what_is_not_theirs_looks_like_what_does_not_exist(console, team):
    hidden = (team.chat.user_scope(team.bob), team.chat.channel_scope(team.general), TEAM)
    mia, operator = await console.signed_in(team.mia), await console.signed_in()
    missing = await mia.get("/notes/user:local:nobody")
    token = missing.form("Sign out")["fields"]
    for scope in hidden:
        id = (await team.seed(scope, "The vault is behind the painting")).id
        (change,) = await team.memory.notes.log(scope)
        path = f"/notes/{scope}"
        for page in (path, f"{path}/{id}", f"/changes/{scope}", f"/search?q=vault&scope={scope}"):
            seen = await mia.get(page)
            assert (seen.status, seen.text) == (404, missing.text)
            assert "painting" in (await operator.get(page)).text
        for form in (path, f"{path}/{id}/forget", f"/changes/{scope}/{change.id}/undo"):
            assert (await mia.post(form, token)).status == 404
        own = team.chat.user_scope(team.mia)
        assert (await mia.get(f"/notes/{own}/{id}")).status == 404
        await mia.post(f"/changes/{own}/{change.id}/undo", token)
        assert len(await team.notes(scope)) == 1
    assert "painting" not in (await mia.get("/search?q=vault")).text
    home = await mia.get("/")
    assert not any(scope in home.html for scope in hidden)
    assert (await mia.get("/queue")).status == 404


@only("slack")
async def test_an_outdated_form_changes_nothing_and_keeps_what_was_typed(console, team):
    path = f"/notes/{OWN}/{(await team.seed(OWN, 'First')).id}"
    operator = await console.signed_in()
    outdated = await operator.get(path)
    await operator.press(await operator.get(path), "Save", text="Second")
    assert "has changed since" in (await operator.press(outdated, "Forget")).text
    refused = await operator.press(outdated, "Save", text="Third")
    assert await team.notes(OWN) == ["Second"]
    saved = await operator.press(refused, "Save")
    assert await team.notes(OWN) == ["Third"]
    await operator.press(saved, "Forget")
    assert "Fourth" in (await operator.press(saved, "Save", text="Fourth")).text


@only("slack")
async def test_a_refused_note_stays_in_its_form(console, team):
    operator, text = await console.signed_in(), "鳥" * 50_001
    page = await operator.press(await operator.get(f"/notes/{OWN}"), "Add", text=text)
    assert "A note holds 50,000 characters" in page.text
    assert page.form("Add")["fields"]["text"] == text
    last = await team.seed(OWN, "I like tea", "I like jam")
    page = await operator.get(f"/notes/{OWN}/{last.id}")
    assert "says already" in (await operator.press(page, "Save")).text
    page = await operator.press(page, "Save", text="I like TEA")
    assert "Another note already says that" in page.text
    assert page.form("Save")["fields"]["text"] == "I like TEA"


@only("slack")
async def test_a_form_that_is_sent_twice_acts_once(console, team):
    operator = await console.signed_in()
    page = await operator.get(f"/notes/{OWN}")
    for button, typed in (("Add", {"text": "Once"}), ("Undo", {})):
        twice = await asyncio.gather(*(operator.press(page, button, **typed) for _ in range(2)))
        assert twice[0].text == twice[1].text == (await operator.press(page, button, **typed)).text
        page = twice[0]
    assert [change.action for change in await team.memory.notes.log(OWN)] == ["write", "undo"]


@only("slack")
async def test_note_text_stays_text_and_only_web_links_are_links(console, team):
    operator, markup = await console.signed_in(), "</textarea><b>bold</b> {{ 7 * 7 }}"
    for link, shown in (("javascript:void(0)", None), ("https://example.org/1",) * 2):
        one = note(markup + link)
        one = one.but(origin=one.origin.but(link=link, name="<b>Ann</b>"))
        await team.memory.as_operator(write(one))
        for path in (f"/notes/{OWN}", f"/changes/{OWN}", f"/notes/{OWN}/{one.id}"):
            page = await operator.get(path)
            assert markup in page.text
            assert "<b>" not in page.html
        assert page.links.get("See the message") == shown


@only("slack")
async def test_the_pages_hold_every_note_once(console, team):
    texts = [f"Fact {number}" for number in range(260)]
    await team.seed(OWN, *texts)
    operator, path, seen = await console.signed_in(), f"/notes/{OWN}", []
    while path:
        page = await operator.get(path)
        seen += [text for text in page.links if text.startswith("Fact")]
        path = page.links.get("Next")
    assert seen == texts[::-1]
    assert "60 in the archive" in page.text
    assert "and 257 more" in (await operator.get(f"/changes/{OWN}")).text


@pytest.mark.parametrize("scopes", [[OWN], [OWN, TEAM]])
async def test_the_archives_order_follows_forgetting_and_undo(memory, scopes):
    notes, start = memory.notes, now()
    for scope in scopes:
        made = [note(f"Fact {n}", scope, at=start + timedelta(seconds=n // 2)) for n in range(230)]
        await notes.apply(write(*made))
        await notes.apply(forget(made[3]))
        pushing = await notes.apply(write(note("One more", scope, at=start + timedelta(days=1))))
        await notes.apply(pushing.reversed("undoing", ANN, now()))
    archived = [one for scope in scopes for one in await notes.archived(scope)]
    archived.sort(key=lambda one: (one.origin.at, one.id), reverse=True)
    pages = [(await notes.newest(scopes, at, 7))[0] for at in range(0, 240 * len(scopes), 7)]
    assert [one for page in pages for one in page][200 * len(scopes) :] == archived


async def test_a_note_knows_what_it_replaced_until_its_owner_is_erased(memory):
    old, new = note("I live in Leeds"), note("I live in York")
    await memory.notes.apply(write(old))
    await memory.notes.apply(write(new, dropped=(old,)))
    await memory.notes.apply(write(*(note(f"Fact {number}") for number in range(210))))
    assert [change.dropped for change in await memory.notes.lineage(new)] == [(old,)]
    await erase(memory, ANN)
    keys = [memory.database.key(table, OWN) for table in ("dated", "lineage")]
    assert not await memory.database.redis.exists(*keys)
