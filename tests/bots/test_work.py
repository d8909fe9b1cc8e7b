"""Approvals, helpers, bounds and daily caps."""

import asyncio
from typing import ClassVar

import pytest

from scrubjay.agent.tools import Offer, Result, Tool
from scrubjay.chat.events import now
from scrubjay.tools import progress
from scrubjay.turn import approvals
from scrubjay.usage import used
from tests.conftest import only
from tests.standins import Call, Fail, Hold, until


class Pay(Tool):
    """Pay an invoice."""

    name = "pay"
    safe_to_repeat = False
    paid: ClassVar[list] = []
    may_finish: ClassVar[asyncio.Event]
    to: str

    async def draft(self, context):
        return f"Pay {self.to}"

    async def run(self, context):
        self.paid.append(self.to)
        await self.may_finish.wait()
        return Result(text="Paid " + "x" * 30_000)


@pytest.fixture
def paid(monkeypatch):
    async def offer(call):
        return Offer([Pay, progress.SendMessage])

    monkeypatch.setattr(progress, "offer", offer)
    Pay.paid, Pay.may_finish = [], asyncio.Event()
    Pay.may_finish.set()
    return Pay.paid


async def drafted(team):
    team.model.then(Call("pay", to="Acme"))
    return (await team.mention(team.ann, "pay it")).with_button("Approve")


async def test_a_draft_parks_survives_a_restart_and_runs_once_for_the_asker_alone(team, paid):
    draft = await drafted(team)
    assert "│ Pay Acme" in draft.text
    assert (await team.mention(team.bob, "still there?", thread=draft.thread)).text == "OK"
    await team.stop()
    await team.start()
    assert "Only the person who asked" in (await team.click(team.mia, draft, "Approve")).text
    assert paid == []

    team.model.then("It is paid")
    assert "It is paid" in (await team.click(team.ann, draft, "Approve")).text
    assert team.model.requests[-1].results[0].endswith("[Cut at 20,000 characters.]")
    assert "already been decided" in (await team.click(team.ann, draft, "Approve")).text
    assert paid == ["Acme"]


@only("slack")
async def test_a_cancelled_draft_is_not_run(team, paid):
    await team.click(team.ann, await drafted(team), "Cancel")
    assert "cancelled" in team.model.requests[-1].results[0]
    assert paid == []


@only("slack")
async def test_a_draft_that_nobody_answers_lapses(team, paid, monkeypatch):
    monkeypatch.setattr(approvals, "LASTS", 1)
    await drafted(team)
    await until(lambda: team.model.requests[-1].results)
    assert "Nobody approved" in team.model.requests[-1].results[0]
    assert paid == []


@only("slack")
async def test_an_action_that_was_cut_off_is_not_run_again_and_the_model_is_told(team, paid):
    Pay.may_finish.clear()
    await team.chat.click(team.ann, await drafted(team), "Approve")
    await until(lambda: paid)
    await team.stop()
    await team.start()
    await until(lambda: team.model.requests[-1].results)
    assert "may or may not have taken effect" in team.model.requests[-1].results[0]
    assert paid == ["Acme"]


@only("slack")
async def test_progress_comes_before_the_answer(team):
    team.model.then(Call("send_message", text="Halfway"), "Done")
    assert (await team.dm(team.ann, "work")).text == "Halfway\nDone"


def with_a_helper(team, *helper_answers):
    answers = list(helper_answers)

    def script(request):
        if "You are a helper" in request.system:
            return answers.pop(0)
        if request.last.endswith("research it"):
            return Call("start_helper", kind="general", task="Count the gulls")
        return f"Relayed: {request.last}" if "A helper has finished" in request.last else "OK"

    team.model.script = script


def helper_requests(team):
    return [request for request in team.model.requests if "You are a helper" in request.system]


@only("slack")
async def test_a_helper_works_beside_the_chat_and_its_report_interrupts_nothing(team):
    await team.seed(team.chat.user_scope(team.ann), "I live by the sea")
    write = Call("memory_write", text="Count the gulls", scope="user", quote="Count the gulls")
    with_a_helper(team, write, working := Hold("There are 41"))
    await team.chat.dm(team.ann, "My secret plan: research it")
    await working.reached.wait()
    await team.chat.posted("OK")
    talking, _ = await team.held(team.chat.dm(team.ann, "meanwhile"))
    working.release()
    await until(lambda: team.store.redis.keys(f"{team.store.queue.prefix}later:*"))
    talking.release()
    assert "There are 41" in (await team.chat.posted("Relayed")).text

    assert not any(request.cancelled_at for request in team.model.requests)
    first, second = helper_requests(team)
    assert "I live by the sea" in first.system
    assert "secret plan" not in str(first.messages[:-1])
    assert "no tool memory_write" in second.results[0]
    assert not {"memory_write", "start_helper"} & set(first.tools)


@only("slack")
async def test_a_helper_in_a_channel_has_that_channels_audience(team):
    await team.seed(team.chat.user_scope(team.ann), "I fear gulls")
    team.model.then(Call("start_helper", kind="general", task="Count the gulls"))
    with_a_helper(team, Call("memory_search", query="gulls"), "None")
    await team.mention(team.ann, "count them")
    assert "fear" not in helper_requests(team)[-1].text
    assert (await team.chat.posted("Relayed")).thread


@only("slack")
async def test_people_can_list_and_cancel_helpers(team):
    with_a_helper(team, working := Hold("Never"))
    await team.chat.dm(team.ann, "research it")
    await working.reached.wait()
    await team.chat.dm(team.ann, "!helpers")
    listed = await team.chat.posted("general: Count the gulls")
    await team.click(team.ann, listed, next(iter(listed.buttons)))
    assert helper_requests(team)[0].cancelled_at
    assert "No helper" in (await team.dm(team.ann, "!helpers")).text
    assert not [post for post in team.chat.posts if "Relayed" in post.text]


@only("slack")
async def test_a_helper_that_fails_reports_it_and_their_number_is_limited(team):
    with_a_helper(team, Fail(400), *(Hold("") for _ in range(3)))
    assert "answered 400" in (await team.dm(team.ann, "research it")).text
    team.model.then([Call("start_helper", kind="general", task="More")] * 4)
    await team.chat.dm(team.ann, "more")
    results = await until(
        lambda: next((r.results for r in team.model.requests if len(r.results) == 4), None)
    )
    assert "already has 3 helpers" in results[-1]


@only("discord")
async def test_on_discord_helpers_routines_and_the_shell_need_a_named_role(unstarted, monkeypatch):
    role = unstarted.chat.add_role("builders")
    sam = unstarted.chat.add_user("Sam", roles=[role])
    monkeypatch.setenv("SCRUBJAY_DISCORD__TOOL_ROLES", role)
    team = await unstarted.start()
    await team.dm(sam, "hello")
    await team.dm(team.mia, "hello")
    with_role, without = (set(request.tools) for request in team.model.requests)
    assert "start_helper" in with_role - without
    assert not [name for name in without if "shell" in name or "routine" in name]


@only("slack")
async def test_tokens_are_counted_with_background_work_and_capped(unstarted):
    team = await unstarted.start()
    await team.dm(team.ann, "I am vegan")
    await team.dm(team.ann, "!flush")
    ann = f"slack:T1:{team.ann}"
    figures = (await used(team.store, now().date()))["scrubjay", ann]
    assert figures["calls"] == 2

    await team.stop()
    await team.start(person_daily_tokens=figures["input"])
    assert "You have used today's" in (await team.dm(team.ann, "more")).text
    assert "Saved" in (await team.dm(team.ann, "!remember commands still work")).text
    assert (await team.dm(team.bob, "hello")).text == "OK"
    await team.stop()
    await team.start(daily_tokens=1)
    assert "Everyone together" in (await team.dm(team.mia, "hello")).text


@only("slack")
@pytest.mark.parametrize("how", ["stop", "deletion"])
async def test_stopping_or_deleting_the_message_ends_a_parked_turn(team, paid, how):
    team.model.then(Call("pay", to="Acme"))
    said = await team.chat.dm(team.ann, "pay it")
    draft = await team.chat.posted("shall I")
    await team.idle()
    await team.after(team.chat.dm(team.ann, "stop") if how == "stop" else team.chat.delete(said))
    assert "already been decided" in (await team.click(team.ann, draft, "Approve")).text
    assert paid == []


@only("slack")
async def test_a_helpers_report_does_not_enter_a_channels_history(team):
    team.model.then(
        Call("start_helper", kind="general", task="Find a cake without walnuts"), "OK", "No walnuts"
    )
    await team.mention(team.ann, "find a cake")
    assert "walnuts" in team.model.requests[-1].text
    stored = team.memory.history.everything(team.chat.channel_scope(team.general))
    assert not [m async for m in stored if "Find a cake without" in m.text]
