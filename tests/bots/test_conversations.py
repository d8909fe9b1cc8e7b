import pytest

from tests.conftest import only
from tests.standins import Call, Cut, Fail, Slow, until


async def test_a_mention_is_answered_once_however_often_it_is_delivered(team):
    said = await team.chat.mention(team.ann, team.general, "hello")
    await team.chat.posted("OK")
    await team.chat.redeliver(said)
    await team.dm(team.ann, "!help")
    assert len(team.model.requests) == 1
    assert [post.text for post in team.chat.posts].count("OK") == 1


async def test_a_thread_keeps_its_own_history(team):
    thread = team.chat.add_thread(team.general) if team.chat.name == "discord" else None
    (reply,) = await team.mention(team.ann, "the code word is plum", thread=thread)
    (second,) = await team.mention(team.bob, "and now?", thread=reply.thread)
    assert second.thread == reply.thread is not None
    assert team.model.requests[-1].messages[-3:-1] == [
        ("user", '<message from="Ann">the code word is plum</message>'),
        ("assistant", "OK"),
    ]


async def test_direct_message_cancels_the_model_call(team):
    team.model.then(Call("memory_search", query="tea"))
    await team.held(team.chat.dm(team.ann, "first"))
    await team.chat.dm(team.ann, "second")
    await team.chat.posted("OK")
    await team.idle()
    _, cancelled, last = team.model.requests
    assert cancelled.cancelled_at
    assert [role for role, _ in last.messages][-4:] == ["user", "assistant", "tool", "user"]
    assert last.last.endswith("second")
    assert len(team.chat.posts) == 1


async def test_mentions_wait_and_each_keeps_its_author(team):
    hold, said = await team.held(team.chat.mention(team.ann, team.general, "first"))
    thread = said.id if team.chat.name == "slack" else None
    await team.chat.mention(team.bob, team.general, "second", thread)
    await team.chat.mention(team.mia, team.general, "third", thread)

    async def both_wait():
        keys = await team.store.redis.keys(f"{team.store.queue.prefix}inbox:*")
        return keys and await team.store.redis.llen(keys[0]) == 2

    await until(both_wait)
    hold.release()
    await team.idle()
    first, second = team.model.requests
    assert not first.cancelled_at
    assert second.last.endswith(
        '<message from="Bob">second</message>\n\n<message from="Mia">third</message>'
    )
    assert [post.text for post in team.chat.posts] == ["Finished", "OK"]


async def test_stop_ends_the_turn_in_a_channel(team):
    _, said = await team.held(team.chat.mention(team.ann, team.general, "go on for ever"))
    await team.chat.mention(
        team.bob, team.general, "stop", said.id if team.chat.name == "slack" else None
    )
    await team.chat.posted("Stopped.")
    await team.idle()
    assert [post.text for post in team.chat.posts] == ["Stopped."]
    assert team.model.requests[0].cancelled_at


@only("slack")
@pytest.mark.parametrize("fault", [Fail(429, retry_after=1), Fail(500), Fail(529), Cut("Half a")])
async def test_a_model_error_is_retried(team, fault):
    team.model.then(fault, "Whole")
    assert (await team.dm(team.ann, "hello")).text == "Whole"


@only("slack")
async def test_a_silent_model_is_retried(unstarted):
    team = await unstarted.start(model_timeout=0.3)
    await team.held(team.chat.dm(team.ann, "hello"))
    await team.chat.posted("OK")


@only("slack")
async def test_when_the_model_keeps_failing_the_person_is_told_and_the_chat_goes_on(team):
    team.model.then(Fail(400))
    assert (
        "I could not answer: the model stand-in answered 400"
        in (await team.dm(team.ann, "hi")).text
    )
    assert (await team.dm(team.ann, "again")).text == "OK"


@only("slack")
async def test_a_model_that_never_stops_calling_tools_is_stopped(team):
    team.model.script = lambda _: Call("no_such_tool")
    assert "I stopped after 12 steps" in (await team.dm(team.ann, "hello")).text


@pytest.mark.parametrize("fault", ["429", "500", "drop_before", "drop_after"])
async def test_a_reply_is_sent_once_whatever_the_platform_does(team, fault):
    faults = [fault]
    team.chat.retry_after = 1
    team.chat.fault = lambda _: faults.pop() if faults else None
    assert [post.text for post in await team.dm(team.ann, "hello")] == ["OK"]
    assert not faults


async def test_a_long_reply_keeps_its_order(team):
    paragraphs = [f"Paragraph {number} " + "word " * 150 for number in range(30)]
    team.model.then("\n\n".join(paragraphs))
    posts = await team.dm(team.ann, "hello")
    assert len(posts) > 1
    assert posts.text.split() == " ".join(paragraphs).split()


async def test_a_slow_reply_is_one_message_that_an_interruption_reuses(team):
    await team.held(team.chat.dm(team.ann, "a story"), first="Once upon")
    draft = await team.chat.posted("Once upon")
    team.model.then(Slow("The end", chunks=2, pause=0.01))
    await team.chat.dm(team.ann, "shorter")
    await until(lambda: draft.text == "The end")
    await team.idle()
    assert team.chat.posts == [draft]


async def test_model_text_and_notes_ping_nobody(team):
    crowd = "<!channel> <!here> @everyone @here <!subteam^S1> <@&1>"
    team.model.then(crowd)
    assert await team.mention(team.ann, "hello")
    assert await team.mention(team.ann, "!teach tell <!channel> and @everyone")


async def test_a_flood_gets_one_notice(unstarted):
    team = await unstarted.start(person_rate=3, model=False)
    for number in range(10):
        await team.chat.dm(team.ann, f"!remember fact {number}")
    await team.chat.posted("more than I can take")
    assert "Saved" in (await team.dm(team.bob, "!remember I can still write")).text
    assert sum("more than I can take" in post.text for post in team.chat.posts) == 1
    assert len(await team.own_notes(team.ann)) == 3


async def test_each_prompt_repeats_the_last_up_to_its_newest_message(team):
    await team.seed(team.chat.team_scope, "We deploy on Tuesdays")
    for text in ("one", "two", "three"):
        await team.dm(team.ann, text)
    _, second, third = team.model.requests
    assert third.raw["tools"] == second.raw["tools"]
    assert third.raw["messages"][:3] == second.raw["messages"][:-1]


@only("slack")
async def test_slack_is_acked_only_once_the_message_is_stored(team):
    await team.store.redis.client_pause(400, all=False)
    await team.chat.dm(team.ann, "hello")
    await until(lambda: team.chat.acked)
    assert await team.store.redis.keys(f"{team.store.queue.prefix}seen:*")


@only("slack")
async def test_stop_leaves_other_peoples_waiting_messages_to_be_answered(team):
    _, said = await team.held(team.chat.mention(team.ann, team.general, "go on for ever"))
    await team.chat.mention(team.bob, team.general, "and mine?", said.id)
    await team.chat.mention(team.ann, team.general, "stop", said.id)
    await team.chat.posted("OK")
    assert team.model.requests[-1].last.endswith("and mine?</message>")
