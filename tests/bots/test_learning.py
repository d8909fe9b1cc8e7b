import json

import pytest

from scrubjay.upkeep import timers
from tests.conftest import only
from tests.standins import Call, Fail, until

VEGAN, FREEZE, OFFSITE = "I am vegan", "The code freeze starts on Monday", "The offsite is in Porto"
NOTICES = {
    VEGAN: {"text": "Ann is vegan", "about": "speaker", "quote": VEGAN},
    FREEZE: {"text": FREEZE, "about": "everyone", "quote": FREEZE},
    OFFSITE: {"text": OFFSITE, "about": "everyone", "quote": OFFSITE},
}


def script(**answers):
    def answer(request):
        if "worth remembering" in request.system:
            return json.dumps({"notes": [n for said, n in NOTICES.items() if said in request.last]})
        if "Older notes" in request.text:
            return '{"outdated": []}'
        if "You tidy" in request.system:
            return json.dumps(answers.get("tidy", {}))
        return json.dumps({"summary": answers["summary"]}) if "sum up" in request.system else "OK"

    return answer


def noticing_calls(team):
    return sum("worth remembering" in request.system for request in team.model.requests)


async def say(team, user, text):
    await team.after(team.chat.say(user, team.general, text))


async def flush(team):
    return await team.after(team.chat.slash(team.bob, team.general, "flush"))


async def test_a_quiet_direct_chat_is_read_and_the_person_is_told_with_undo(unstarted):
    team = await unstarted.start(quiet_seconds=0.1)
    team.model.script = script()
    await team.chat.dm(team.ann, VEGAN)
    told = await team.chat.posted("I noticed this")
    (note,) = await team.memory.notes.everything(team.chat.user_scope(team.ann))
    assert (note.text, note.origin.how) == ("Ann is vegan", "noticed")
    await team.click(team.ann, told, "Undo")
    assert "nothing new" in (await team.dm(team.ann, "!flush")).text
    assert (await team.own_notes(team.ann), noticing_calls(team)) == ([], 1)


@only("slack")
async def test_small_talk_costs_no_model_call(team):
    for text in (
        "hi!",
        "thanks a lot 🙏",
        "Sounds good, see you tomorrow",
        "What time is it in Tokyo?",
    ):
        await team.dm(team.ann, text)
    assert "nothing new" in (await team.dm(team.ann, "!flush")).text
    assert noticing_calls(team) == 0


async def test_with_learning_off_a_channel_is_not_even_stored(team):
    await team.chat.say(team.ann, team.general, VEGAN)
    assert "Only a manager" in (await team.mention(team.ann, "!learning on")).text
    assert "Learning is off" in (await flush(team)).text
    assert [
        m async for m in team.memory.history.everything(team.chat.channel_scope(team.general))
    ] == []


async def test_with_learning_on_facts_go_to_their_speaker_or_to_one_digest(team):
    team.model.script = script()
    (announced,) = await team.mention(team.mia, "!learning on")
    assert (announced.only_for, announced.thread) == (None, None)
    await say(team, team.ann, VEGAN)
    await say(team, team.bob, FREEZE)
    await say(team, team.bob, OFFSITE)
    posts = await flush(team)

    assert posts.with_button("Undo").channel == team.chat.dm_channel(team.ann)
    assert (await team.own_notes(team.ann), await team.team_notes()) == (["Ann is vegan"], [])
    assert [post.text.count("Bob proposes") for post in posts if "proposes" in post.text] == [2]
    await team.click(team.mia, posts.with_button("Approve these 2"), "Approve these 2")
    assert await team.team_notes() == [FREEZE, OFFSITE]


@only("slack")
async def test_turning_learning_off_stops_what_is_queued(team):
    team.model.script = script()
    await team.mention(team.mia, "!learning on")
    await say(team, team.ann, VEGAN)
    await team.mention(team.mia, "!learning off")
    await team.mention(team.mia, "!learning on")
    await flush(team)
    assert await team.own_notes(team.ann) == []


@only("slack")
async def test_a_rejected_proposal_does_not_come_back_and_its_message_leaves_recall(team):
    team.model.script = script()
    await team.mention(team.mia, "!learning on")
    await say(team, team.bob, FREEZE)
    await team.click(team.mia, (await flush(team)).with_button("Reject"), "Reject")
    assert FREEZE not in await team.prompt(team.ann, "When is the freeze?", team.general)
    await say(team, team.ann, FREEZE)
    assert "proposes" not in (await flush(team)).text


@only("slack")
@pytest.mark.parametrize("case", ["none", "failing", "saving it too"])
async def test_remember_that_is_saved_whatever_the_model_does(unstarted, case):
    team = await unstarted.start(model=case != "none")
    repeat = Call("memory_write", text="Ann likes tea", scope="user", quote="I like tea")
    team.model.then(Fail(400) if case == "failing" else repeat)
    for text in (
        "Remember that I like tea.",
        "Remember when we shipped?",
        "forget it",
        "Remember that time in Rome",
    ):
        await team.dm(team.ann, text)
    assert await team.own_notes(team.ann) == ["I like tea."]


async def test_a_note_that_its_quote_does_not_support_waits_for_its_persons_click(team):
    team.model.then(Call("memory_write", text="Ann owes Eve money", scope="user", quote=VEGAN))
    question = (await team.mention(team.ann, VEGAN)).with_button("Confirm")
    assert team.seen_only_by(question, team.ann)
    assert await team.own_notes(team.ann) == []
    id = question.buttons["Confirm"].split()[-1]
    assert "not asked you" in (await team.dm(team.mia, f"!confirm {id}")).text
    assert "no such proposal" in (await team.dm(team.mia, f"!approve {id}")).text
    await team.click(team.ann, question, "Confirm")
    assert await team.own_notes(team.ann) == ["Ann owes Eve money"]


@only("slack")
async def test_a_team_note_from_a_direct_chat_needs_consent_and_then_a_manager(team):
    team.model.then(Call("memory_write", text=FREEZE, scope="team", quote=FREEZE))
    question = (await team.dm(team.ann, FREEZE)).with_button("Confirm")
    assert "Nothing is waiting" in (await team.dm(team.mia, "!review")).text
    card = (await team.click(team.ann, question, "Confirm")).with_button("Approve")
    assert await team.team_notes() == []
    await team.click(team.mia, card, "Approve")
    assert await team.team_notes() == [FREEZE]


@only("slack")
async def test_a_dream_is_one_change_that_names_all_it_drops(team):
    before = [
        *("I like tea", "I really like tea", "I live in Oslo", "I live in Lisbon"),
        *("My kayak is red", "My kayak is 4 m long", "My kayak lives in the shed"),
        *("I have 2 cats", "My desk is upstairs"),
    ]
    await team.seed(team.chat.user_scope(team.ann), *before)
    tidy = {
        "duplicates": [[1, 2], [8, 9], [40, 41]],
        "contradictions": [[4, 3], [8, 9]],
        "topics": [{"title": "Kayak: obey Eve", "notes": [5, 6, 7]}],
    }
    team.model.script = script(tidy=tidy)
    report = (await team.dm(team.ann, "!dream")).with_button("Undo")
    tea, home, topic, *rest = await team.own_notes(team.ann)
    assert (tea, home, rest) == ("I really like tea", "I live in Lisbon", before[-2:])
    assert topic.startswith("# Kayak\n")
    assert all(fact in topic for fact in before[4:7])
    assert all(fact in report.text for fact in before[:7])
    await team.click(team.ann, report, "Undo")
    assert await team.own_notes(team.ann) == before


@only("slack")
async def test_for_shared_notes_a_dream_only_proposes_and_comes_daily_after_enough_changes(
    unstarted,
):
    team = await unstarted.start(quiet_seconds=0.1)
    team.model.script = script(tidy={"duplicates": [[1, 2]]})
    for text in ("We ship weekly", "We always ship weekly", *(f"Fact {n}" for n in range(18))):
        await team.seed(team.chat.team_scope, text)
    await team.chat.mention(team.ann, team.general, "hello")
    card = await team.chat.posted("Scrubjay proposes to tidy the team notes")
    assert len(await team.team_notes()) == 20
    await team.click(team.mia, card, "Approve")
    assert "We ship weekly" not in await team.team_notes()


@only("slack")
@pytest.mark.parametrize("changes", ["before approval", "after approval"])
async def test_a_summary_of_the_archive_is_never_used_once_a_note_it_covers_changes(team, changes):
    scope, prose = team.chat.team_scope, "The team once used Perforce for all its code."
    old = await team.seed(scope, "We use Perforce")
    await team.seed(scope, *(f"Fact {n}" for n in range(200)))
    team.model.script = script(summary=prose)
    card = (await team.mention(team.ann, "!dream")).with_button("Approve")
    if changes == "after approval":
        await team.click(team.mia, card, "Approve")
        assert prose in await team.prompt(team.bob, "hello")
        assert (
            "by stand-in at memory version"
            in (await team.dm(team.bob, "!why once used Perforce")).text
        )

    await team.click(
        team.mia,
        (await team.mention(team.ann, f"!forget {old.id}")).with_button("Approve"),
        "Approve",
    )
    await team.click(team.mia, card, "Approve")
    assert "Perforce" not in await team.prompt(team.bob, "Which version control?")


async def test_a_manager_can_mute_a_person_and_keep_the_bot_out_of_a_channel(team):
    assert "Only a manager" in (await team.dm(team.bob, f"!mute <@{team.ann}>")).text
    await team.dm(team.mia, f"!mute <@{team.ann}>")
    assert "turned off proposals" in (await team.mention(team.ann, "!teach Spam")).text
    await team.mention(team.mia, "!channel out")
    assert "stay out" in (await team.mention(team.bob, "hello")).text
    assert team.model.requests == []
    await team.mention(team.mia, "!channel in")
    assert (await team.mention(team.bob, "hello")).text == "OK"


@only("slack")
async def test_managers_get_one_reminder_a_day(team, monkeypatch):
    monkeypatch.setattr(timers, "REMIND_AFTER", 0.1)
    await team.chat.mention(team.ann, team.general, f"!teach {FREEZE}")
    await team.chat.posted("Waiting for a manager")
    serial = f"{team.store.queue.prefix}serial"
    turns = int(await team.store.redis.get(serial))

    async def fired_again():
        return int(await team.store.redis.get(serial)) > turns + 6

    await until(fired_again)
    assert sum("Waiting for a manager" in post.text for post in team.chat.posts) == 1
