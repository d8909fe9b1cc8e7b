"""What a helper or a routine brings back later obeys the rules as they then stand."""

import pytest

from scrubjay.changes.erasure import erase_person
from tests.conftest import only
from tests.standins import Call, Hold, until

pytestmark = only("slack")


def with_helper(team, task, report, kind="general", relayed=None):
    def script(request):
        if "You are a helper" in request.system:
            return report
        if "A helper has finished" in request.last:
            return relayed or f"Relayed: {request.last[-300:]}"
        asked = request.last.removesuffix("</message>").endswith("research it")
        return Call("start_helper", kind=kind, task=task) if asked else "OK"

    team.model.script = script


async def history(team, scope):
    return " ".join([message.text async for message in team.memory.history.everything(scope)])


async def test_a_report_is_dropped_once_its_channel_may_not_read_its_sources(team):
    await team.seed(team.chat.team_scope, "The merger is with Acme")
    guest = team.chat.add_user("Gus", guest=True)
    mixed = team.chat.add_channel("mixed", members=[team.ann, team.mia, guest])
    await team.mention(team.mia, "!channel team on", mixed)
    with_helper(team, "Sum up", report := Hold("The merger is with Acme"))
    await team.chat.mention(team.ann, mixed, "research it")
    await report.reached.wait()
    await team.chat.posted("OK")
    before = len(team.chat.posts)
    await team.chat.mention(team.mia, mixed, "!channel team off")
    await until(lambda: len(team.chat.posts) > before)
    report.release()
    await team.chat.posted("dropped its report")
    assert not [post for post in team.chat.posts if "Acme" in post.text]


async def test_a_report_that_waits_is_not_stored_after_an_erasure(team):
    with_helper(team, "Find clinics for lupus", report := Hold("Try Northside for lupus"))
    await team.dm(team.ann, "!forget me")
    await team.chat.dm(team.ann, "research it")
    await report.reached.wait()
    await team.chat.posted("OK")
    await team.held(team.chat.dm(team.ann, "meanwhile"))
    report.release()
    await until(lambda: team.store.redis.keys(f"{team.store.queue.prefix}later:*"))
    await team.chat.dm(team.ann, "!forget me confirm")
    await team.chat.posted("Erased")
    await team.idle()
    assert "lupus" not in await history(team, team.chat.user_scope(team.ann))


async def test_a_note_that_a_task_repeated_leaves_prompts_when_forgotten(team):
    note = await team.seed(team.chat.user_scope(team.ann), "I have lupus")
    with_helper(team, "Ann has lupus. Find a clinic", "Northside", relayed="Try Northside")
    await team.dm(team.ann, "research it")
    await team.chat.posted("Northside")
    await team.idle()
    await team.dm(team.ann, f"!forget {note.id}")
    assert "lupus" not in await team.prompt(team.ann, "hello there")


@pytest.mark.parametrize("task", [False, True])
async def test_what_a_routine_posted_in_a_channel_is_erased_with_its_owner(team, task):
    setting = Call("set_routine", when="0 9 * * *", text="Take my lithium", task=task)
    team.model.then(setting, "Set", "Time for your lithium")
    await team.mention(team.ann, "remind me")
    queue, channel = team.store.queue.prefix, team.chat.channel_scope(team.general)
    timers = [t for t in await team.store.redis.hkeys(f"{queue}timers") if b"routine:" in t]
    await team.after(team.store.redis.zadd(f"{queue}due", {b"t:" + t: 0 for t in timers}))
    assert "lithium" in await history(team, channel)
    await erase_person(team.store, f"slack:T1:{team.ann}")
    assert "lithium" not in await history(team, channel)


async def test_a_helper_lacks_the_tools_that_its_bot_was_denied(unstarted, monkeypatch):
    monkeypatch.setenv("SCRUBJAY_BOTS__SCRUBJAY__TOOLS", "helpers")
    team = await unstarted.start()
    for kind in ("coding", "general"):
        with_helper(team, "Count", "Done", kind)
        await team.dm(team.ann, "research it")
    await team.chat.posted("Relayed")
    offered = {tool for request in team.model.requests for tool in request.tools}
    assert {tool for tool in offered if not tool.startswith("memory_")} == {"start_helper"}


async def test_a_helper_whose_model_has_no_key_says_so(unstarted, home):
    (home / "config.toml").write_text('[helpers.own]\ndescription = "x"\nmodel = "anthropic:x"\n')
    team = await unstarted.start()
    with_helper(team, "Count", "Done", "own")
    await team.chat.dm(team.ann, "research it")
    assert "ANTHROPIC_API_KEY" in (await team.chat.posted("Relayed")).text
