import json
from datetime import UTC, datetime, timedelta

import pytest

from scrubjay.tools.browser_profile import profile_folder
from scrubjay_memory.erasing import delete_history
from tests.conftest import only
from tests.memory.making import message
from tests.standins import Call, Fail, until

TEA = "I like oolong tea"


def judging(verdict):
    return lambda request: verdict if "Older notes" in request.text else "OK"


async def test_the_confirmation_says_what_was_replaced_and_undo_brings_it_back(team):
    team.model.script = judging('Sure: {"outdated": [1]}')
    await team.dm(team.ann, "!remember I live in Oslo")
    (saved,) = await team.dm(team.ann, "!remember I live in Lisbon")
    assert saved.text == "Saved:\n│ I live in Lisbon\nIt replaces:\n│ I live in Oslo"
    assert await team.own_notes(team.ann) == ["I live in Lisbon"]
    await team.click(team.ann, saved, "Undo")
    assert await team.own_notes(team.ann) == ["I live in Oslo"]


async def test_in_a_channel_what_was_replaced_is_told_privately(team):
    team.model.script = judging('{"outdated": [1]}')
    await team.dm(team.ann, "!remember I live in a shelter")
    posts = await team.mention(team.ann, "!remember I live in Lisbon")
    assert [team.seen_only_by(post, team.ann) for post in posts if "shelter" in post.text] == [True]


@only("slack")
@pytest.mark.parametrize("nonsense", ["Bananas", '{"outdated": [7]}', Fail(500)])
async def test_a_pair_that_the_model_could_not_judge_is_judged_later(unstarted, nonsense):
    team = await unstarted.start(quiet_seconds=0.1)
    team.model.script = judging(nonsense)
    await team.dm(team.ann, "!remember I live in Oslo")
    await team.dm(team.ann, "!remember I live in Lisbon")
    assert len(await team.own_notes(team.ann)) == 2
    team.model.script = judging('{"outdated": [1]}')
    await team.chat.dm(team.ann, "hello")
    assert "Undo" in (await team.chat.posted("It replaces:\n│ I live in Oslo")).buttons
    assert await team.own_notes(team.ann) == ["I live in Lisbon"]


async def test_a_forgotten_note_takes_its_messages_and_the_replies_that_repeated_it(team):
    team.model.then(
        Call("memory_write", text="Ann likes oolong tea", scope="user", quote=TEA), "Oolong it is"
    )
    await team.dm(team.ann, TEA)
    await team.dm(team.ann, "My bike is red")
    team.model.then("Oolong.")
    await team.dm(team.ann, "Which tea do I like?")
    forgotten = await team.dm(team.ann, "!forget oolong")

    team.model.then(Call("memory_search", query="favourite tea"))
    await team.dm(team.ann, "Which tea?")
    assert "oolong" not in team.model.requests[-1].text.lower()
    assert "My bike is red" in team.model.requests[-1].text

    await team.click(team.ann, forgotten[0], "Undo")
    assert "Oolong it is" in await team.prompt(team.ann, "Which tea?")


@only("slack")
async def test_asking_the_model_to_forget_leaves_no_trace_either(team):
    note = await team.seed(team.chat.user_scope(team.ann), TEA)
    team.model.then(
        Call("memory_forget", id=note.id, quote="Forget that I like oolong"), "Oolong is forgotten"
    )
    await team.dm(team.ann, "Forget that I like oolong")
    assert "oolong" not in (await team.prompt(team.ann, "Which tea?")).lower()


@only("slack")
async def test_forget_asks_which_when_the_words_fit_several(team):
    await team.seed(team.chat.user_scope(team.ann), TEA, "I dislike green tea")
    (choice,) = await team.dm(team.ann, "!forget tea")
    assert len(await team.own_notes(team.ann)) == 2
    await team.click(team.ann, choice, next(iter(choice.buttons)))
    assert len(await team.own_notes(team.ann)) == 1


@only("slack")
async def test_memory_off_takes_memory_out_of_the_prompt_and_keeps_the_notes(team):
    await team.seed(team.chat.team_scope, "We deploy on Tuesdays")
    await team.dm(team.ann, f"!remember {TEA}")
    await team.dm(team.ann, "!memory off")
    prompt = await team.prompt(team.ann, "My hamster is called Biscuit. Tea? Deploys?")
    assert not any(word in prompt for word in ("oolong", "Tuesdays", "memory tools"))
    assert not [name for name in team.model.requests[-1].tools if "memory" in name]
    assert "memory is off" in (await team.dm(team.ann, "!remember more")).text

    await team.dm(team.ann, "!memory on")
    await team.dm(team.ann, "!new")
    prompt = await team.prompt(team.ann, "What is my hamster called?")
    assert TEA in prompt
    assert "Biscuit" not in prompt


@only("slack")
async def test_the_operator_can_force_memory_off(unstarted):
    team = await unstarted.start(memory=False)
    await team.seed(team.chat.user_scope(team.ann), TEA)
    assert "operator" in (await team.dm(team.ann, "!memory on")).text
    assert "oolong" not in await team.prompt(team.ann, "Tea?")


async def test_why_shows_the_last_replys_notes_and_where_each_came_from(team):
    await team.mention(team.ann, f"!remember {TEA}")
    await team.dm(team.ann, "Tea?")
    given = (await team.dm(team.ann, "!why")).text
    assert TEA in given
    (source,) = await team.dm(team.ann, "!why oolong")
    assert f"Told by Ann in a channel on {team.chat.name.title()}, through scrubjay" in source.text
    assert "https://" in json.dumps(source.raw)
    assert "No note matches" in (await team.dm(team.bob, "!why oolong")).text


async def test_about_me_notes_enter_groups_for_their_owner_alone(team):
    await team.dm(team.ann, "!about My pronouns are they/them")
    assert "they/them" in await team.prompt(team.ann, "hello", team.general)
    assert "they/them" not in await team.prompt(team.bob, "hello", team.general)
    (note,) = await team.memory.notes.everything(team.chat.user_scope(team.ann))
    await team.dm(team.ann, f"!about remove {note.id}")
    assert "they/them" not in await team.prompt(team.ann, "hello", team.general)


@only("slack")
async def test_share_reports_what_was_proposed_known_and_kept(unstarted):
    team = await unstarted.start(model=False)
    own = team.chat.user_scope(team.ann)
    await team.seed(team.chat.team_scope, "Known")
    notes = [await team.seed(own, text) for text in ("New", "Known", "Private")]
    posts = await team.dm(team.ann, f"!share {notes[0].id} {notes[1].id}")
    assert "1 proposed, 1 already shared, 1 kept private." in posts.text


@only("slack")
async def test_a_note_with_an_end_date_stops_loading(team):
    today = datetime.now(UTC).date()
    await team.seed(team.chat.user_scope(team.ann), "I am on call", ends=today - timedelta(days=2))
    assert "It loads until" in (await team.dm(team.ann, f"!remember I am away until {today}")).text
    await team.dm(team.ann, "hello")
    assert "I am away" in team.model.requests[-1].system
    assert "on call" not in team.model.requests[-1].system


@only("slack")
async def test_memory_pages_through_the_archive(team):
    await team.seed(team.chat.user_scope(team.ann), *(f"Fact {number}" for number in range(205)))
    (first,) = await team.dm(team.ann, "!memory")
    assert "100% full: 200 of 200 lines" in first.text
    assert "Fact 180 " in (await team.click(team.ann, first, "More")).text
    assert "Fact 0 " in (await team.dm(team.ann, "!memory page 14")).text


async def test_forget_me_erases_a_person_from_redis_its_files_and_the_folder(
    team, redis_server, home
):
    word = f"zanzibar{team.chat.name}"
    team.model.script = lambda request: f"{word} noted" if word in request.last else "OK"
    await team.dm(team.ann, f"!remember I was born in {word}")
    await team.dm(team.ann, f"I miss {word}")
    await team.mention(team.ann, f"Have you heard of {word}?")
    team.model.then(Fail(400))
    await team.dm(team.ann, f"This {word} turn is set aside")
    await team.dm(team.bob, "!remember I stay")
    await team.store.mirror.sync(team.chat.user_scope(team.ann))

    scope, settings = team.chat.user_scope(team.ann), team.store.settings
    for folder in (settings.workspace(scope), profile_folder(settings, scope)):
        folder.mkdir(parents=True)
        (folder / "kept.md").write_text(word)

    def holders():
        files = [
            *redis_server.folder.rglob("*.aof"),
            *redis_server.folder.rglob("*.rdb"),
            *home.rglob("*.md"),
        ]
        return [file for file in files if file.exists() and word.encode() in file.read_bytes()]

    await team.store.redis.config_set("rdbcompression", "no")
    (question,) = await team.dm(team.ann, "!forget me confirm")
    assert len(holders()) >= 2
    assert "Erased" in (await team.click(team.ann, question, "Erase for good")).text
    await until(lambda: not holders())
    assert await team.memory.search.find(word, [team.chat.user_scope(team.ann)]) == []
    assert "Nothing to undo" in (await team.dm(team.ann, "!undo")).text
    assert await team.own_notes(team.bob) == ["I stay"]


async def test_history_past_its_retention_is_deleted(memory):
    old = message("The old kayak", at=datetime.now(UTC) - timedelta(days=40))
    await memory.history.record("user:local:ann", [old, new := message("The new kayak")])
    assert await delete_history(memory, datetime.now(UTC) - timedelta(days=30)) == 1
    assert [hit.item for hit in await memory.search.find("kayak", ["user:local:ann"])] == [new]
    assert (await memory.history.recent("user:local:ann", "t")).messages == [new]


async def erase(team, user):
    (question,) = await team.dm(user, "!forget me")
    await team.chat.click(user, question, "Erase for good")
    await team.chat.posted("Erased")


async def test_what_was_erased_is_not_read_back_from_the_platform(team):
    thread = await team.open_thread(team.ann, "I breed axolotls")
    await team.mention(team.ann, "Do axolotls bite?", thread=thread)
    await erase(team, team.ann)
    await team.mention(team.bob, "What did I miss?", thread=thread)
    assert "axolotls" not in team.model.requests[-1].text


@only("slack")
async def test_a_turn_under_way_adds_nothing_behind_an_erasure(team):
    said = "remember I breed axolotls"
    (question,) = await team.dm(team.ann, "!forget me")
    write = Call("memory_write", text="Ann breeds axolotls", scope="user", quote=said)
    hold, _ = await team.held(team.chat.mention(team.ann, team.general, said), write)
    await team.chat.click(team.ann, question, "Erase for good")
    await team.chat.posted("Erased")
    hold.release()
    await team.idle()
    assert await team.own_notes(team.ann) == []
    assert [
        m async for m in team.memory.history.everything(team.chat.channel_scope(team.general))
    ] == []


@only("slack")
async def test_a_note_forgotten_during_a_turn_leaves_its_tool_results(team):
    await team.seed(team.chat.user_scope(team.ann), "I collect stamps")
    team.model.then(Call("memory_list"))
    await team.held(team.chat.dm(team.ann, "What do you know?"))
    await team.chat.dm(team.ann, "!forget stamps")
    await team.chat.posted("OK")
    assert "stamps" not in team.model.requests[-1].text


@only("slack")
async def test_undo_after_teach_withdraws_the_proposal(team):
    await team.dm(team.ann, f"!remember {TEA}")
    card = (await team.mention(team.ann, "!teach team:We ship daily")).with_button("Approve")
    await team.dm(team.ann, "!undo")
    assert "│ We ship daily\nWithdrawn by Ann" in card.text
    assert await team.own_notes(team.ann) == [TEA]
