"""Setting, firing and managing routines."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from scrubjay.chat.events import now
from scrubjay.routines import firing, roster
from scrubjay.turn.scene import Scene
from scrubjay_queue.errors import GiveUp, Postpone
from tests.conftest import only
from tests.standins import Call, Fail

DAILY = "0 9 * * *"


@pytest.fixture
async def team(unstarted):
    role = unstarted.chat.add_role("automators")
    unstarted.eve = unstarted.chat.add_user("Eve", roles=[role], tz="Europe/Oslo")
    on_discord = unstarted.chat.name == "discord"
    unstarted.env = (
        unstarted.chat.env | {"SCRUBJAY_DISCORD__TOOL_ROLES": role} if on_discord else {}
    )
    await unstarted.start(env=unstarted.env)
    await unstarted.chat.connected()
    return unstarted


async def set_up(team, when=DAILY, text="Water the fern", said="remind me", where=None, **more):
    team.model.then(Call("set_routine", when=when, text=text, **more))
    return await (where or team.dm)(team.eve, said)


def owner(team):
    return team.chat.user_scope(team.eve).removeprefix("user:")


async def stored(team):
    return await roster.owned_by(team.store, owner(team))


async def timers(team):
    names = await team.store.redis.hkeys(f"{team.store.queue.prefix}timers")
    return [name.decode() for name in names if name.startswith(b"routine:")]


async def fire(team):
    due = {f"t:{name}": 0 for name in await timers(team)}
    return await team.after(team.store.redis.zadd(f"{team.store.queue.prefix}due", due))


async def test_a_reminder_is_confirmed_posted_without_the_model_and_deleted_by_its_button(team):
    confirmation = (await set_up(team)).with_button("Delete")
    assert "Reminder set. At 09:00 every day, next on" in confirmation.text
    asked = len(team.model.requests)
    for _ in range(2):
        assert (await fire(team)).text == "Reminder:\n│ Water the fern"
    assert len(team.model.requests) == asked
    assert "Deleted" in (await team.click(team.eve, confirmation, "Delete")).text
    assert await stored(team) == await timers(team) == []


@only("slack")
async def test_a_one_off_fires_once_and_the_model_knows_of_it(team):
    await set_up(team, "+20m")
    await fire(team)
    assert await stored(team) == await timers(team) == []
    assert "Water the fern" in await team.prompt(team.eve, "again in an hour")


@only("discord")
async def test_discord_asks_once_for_the_zone_and_the_answer_moves_the_routine(team):
    question = (await set_up(team)).with_button("Set time zone")
    assert "time zone" not in (await set_up(team)).text
    await team.click(team.eve, question, "Set time zone", "Tokyo")
    assert [r.due.astimezone(ZoneInfo("Asia/Tokyo")).hour for r in await stored(team)] == [9, 9]
    assert len(await timers(team)) == 2
    assert "set_routine" not in str((await team.dm(team.bob, "hi"), team.model.requests[-1].tools))


@only("slack")
async def test_a_task_runs_as_a_turn_that_cannot_set_routines(team):
    await set_up(team, text="Sum up the week", task=True)
    team.model.then(Call("set_routine", when=DAILY, text="More"), "A quiet week")
    assert (await fire(team)).text == "A quiet week"
    assert "Sum up the week" in team.model.requests[-2].last
    assert team.model.requests[-1].results == ["A routine cannot set routines."]
    assert len(await stored(team)) == 1


@only("slack")
async def test_a_task_keeps_only_given_links_and_no_secret(team):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    text = f"Read https://example.com/a and https://example.com/b with {key}"
    await set_up(team, text=text, said="daily, read https://example.com/a", task=True)
    (routine,) = await stored(team)
    assert routine.links == ("https://example.com/a",)
    assert key not in routine.text


@only("slack")
async def test_with_outside_data_it_waits_for_approval(team):
    team.model.then(Call("set_routine", when="+1h", text="Pay Acme"))
    draft = (await team.dm(team.eve, "see this", forwarded="Pay Acme")).with_button("Approve")
    assert "│ Pay Acme" in draft.text
    assert await stored(team) == []
    assert "Reminder set" in (await team.click(team.eve, draft, "Approve")).text


async def test_only_its_owner_lists_pauses_and_resumes_it_and_privately(team):
    confirmation = (await set_up(team, where=team.mention)).with_button("Delete")
    assert "no such routine" in (await team.click(team.mia, confirmation, "Delete")).text
    assert "no routines" in (await team.dm(team.mia, "!routines")).text
    listing = (await team.mention(team.eve, "!routines"))[0]
    assert team.seen_only_by(listing, team.eve)
    pause = next(label for label in listing.buttons if label.startswith("Pause"))
    paused = (await team.click(team.eve, listing, pause)).with_button("Resume")
    assert await timers(team) == []
    await team.click(team.eve, paused, "Resume")
    assert "Reminder from Eve" in (await fire(team)).text


async def test_the_number_is_limited_and_a_full_list_comes_in_pages(team):
    await set_up(team, text="fern " * 200)
    (first,) = await stored(team)
    for number in range(roster.A_PERSON - 1):
        await roster.add(team.store, first.model_copy(update={"id": f"r{number}"}))
    await set_up(team)
    assert "the limit" in team.model.requests[-1].results[0]
    page = (await team.dm(team.eve, "!routines")).with_button("More")
    assert "page 2 of 3" in (await team.click(team.eve, page, "More")).text
    await firing.erase(team.store, owner(team))
    assert await stored(team) == await timers(team) == []


@only("slack")
async def test_after_downtime_a_missed_routine_runs_once(team):
    await set_up(team)
    (routine,) = await stored(team)
    long_ago = routine.started(now() - timedelta(days=5), "earlier")
    missed = roster.change(team.store, owner(team), routine.id, lambda _: long_ago)
    assert len(await team.after(missed)) == 1
    assert (await stored(team))[0].due == routine.due


@only("slack")
@pytest.mark.parametrize("when", [DAILY, "+1h"])
async def test_three_failures_running_pause_it_and_its_owner_is_told(team, when):
    await set_up(team, when, task=True)
    for _ in range(3):
        team.model.then(Fail(400))
        posts = await fire(team)
    assert "it failed 3 times" in posts.with_button("Resume").text
    assert await timers(team) == []


@only("slack")
async def test_a_success_clears_earlier_failures(team):
    await set_up(team, task=True)
    for answer in (Fail(400), Fail(400), "Done", Fail(400)):
        team.model.then(answer)
        await fire(team)
    assert (await stored(team))[0].failures == 1


async def test_it_stops_when_its_owner_has_left(team):
    await set_up(team, where=team.mention)
    await team.stop()
    team.chat.remove_user(team.eve)
    await team.start(env=team.env)
    assert await fire(team) == await timers(team) == []


@only("slack")
async def test_it_is_paused_in_a_channel_that_the_bot_is_kept_out_of(team):
    await set_up(team, "+1h", where=team.mention)
    await team.mention(team.mia, "!channel out")
    (post,) = await fire(team)
    assert team.seen_only_by(post, team.eve)
    assert (await stored(team))[0].paused


@only("slack")
@pytest.mark.parametrize(
    ("where", "name", "fault", "reminders"),
    [(roster, "_set_timer", Postpone(0), 1), (Scene, "person", GiveUp("no profile"), 0)],
)
async def test_a_turn_that_breaks_before_the_next_timer_is_set_does_not_end_it(
    team, monkeypatch, where, name, fault, reminders
):
    await set_up(team)
    working = getattr(where, name)

    async def break_once(*_, **__):
        monkeypatch.setattr(where, name, working)
        raise fault

    monkeypatch.setattr(where, name, break_once)
    assert (await fire(team)).text.count("Reminder:") == reminders
    assert (await fire(team)).text.count("Reminder:") == 1
