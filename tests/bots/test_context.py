import pytest

from tests.standins import Call, Fail, until

pytestmark = pytest.mark.parametrize("chat", ["slack"], indirect=True)


def summarising(request):
    if "Sum it up" in request.last:
        said = " ".join(text for role, text in request.messages[:-1] if role == "user")
        return f"Summary of: {said[-3500:]}"
    return '{"notes": []}' if "worth remembering" in request.system else "OK"


async def talk_until_compacted(team, *first):
    team.model.script = summarising
    for text in (*first, *(f"Message number {n}" for n in range(20))):
        await team.dm(team.ann, text)
    await until(lambda: team.store.redis.keys(f"{team.store.settings.redis_prefix}:m:summary:*"))


async def test_an_idle_long_conversation_is_learned_from_and_then_compacted(unstarted):
    team = await unstarted.start(quiet_seconds=2)
    await talk_until_compacted(team, "My kayak is yellow")
    *_, last_turn, learning, compaction = team.model.requests
    assert "worth remembering" in learning.system
    assert compaction.raw["tools"] == last_turn.raw["tools"]
    assert compaction.raw["messages"][:30] == last_turn.raw["messages"][:30]

    await team.dm(team.ann, "Which colour is my kayak?")
    request = team.model.requests[-1]
    assert "Summary of: My kayak is yellow" in request.system
    assert len(request.messages) <= 12
    assert "Ann said: My kayak is yellow" in request.last
    await team.dm(team.ann, "!new")
    assert "Summary of" not in await team.prompt(team.ann, "hello")


async def test_nothing_forgotten_comes_back_through_a_summary(unstarted):
    team = await unstarted.start(quiet_seconds=2)
    team.model.then(
        Call("memory_write", text="Ann collects stamps", scope="user", quote="I collect stamps")
    )
    await talk_until_compacted(team, "I collect stamps")
    await team.dm(team.ann, "!forget stamps")
    assert "stamps" not in await team.prompt(team.ann, "What do I collect?")


async def test_near_the_limit_it_compacts_at_once(unstarted):
    team = await unstarted.start(context_bytes=5000)
    team.model.script = summarising
    for number in range(6):
        assert (await team.dm(team.ann, f"{number} {'word ' * 100}")).text == "OK"
    assert "Summary of" in team.model.requests[-1].system


async def test_on_the_models_overflow_error_it_compacts_and_answers(team):
    for number in range(8):
        await team.dm(team.ann, f"{number} {'word ' * 400}")
    team.model.script = summarising
    team.model.then(Fail(400, message="This model's maximum context length is 4096 tokens."))
    assert (await team.dm(team.ann, "go on")).text == "OK"
    assert "Summary of" in team.model.requests[-1].system
    assert len(team.model.requests[-1].messages) < 8


async def test_the_providers_cache_is_asked_for(unstarted):
    team = await unstarted.start(
        model=False, env=unstarted.chat.env | unstarted.model.anthropic_env
    )
    await team.dm(team.ann, "hello")
    assert "cache_control" in str(team.model.requests[-1].raw)


async def test_a_summary_is_not_used_where_less_can_be_read_than_when_it_was_written(unstarted):
    team = await unstarted.start(quiet_seconds=2)
    await talk_until_compacted(team)
    await team.dm(team.ann, "!memory off")
    assert "Summary of" not in await team.prompt(team.ann, "hello")
