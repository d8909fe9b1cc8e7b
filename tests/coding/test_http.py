import pytest
import redis

from scrubjay.chat.cache import Cache
from scrubjay.visits import passes
from tests.conftest import only


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_each_token_sees_what_its_direct_chat_would(served, mode):
    team = served.team
    await team.seed(team.chat.team_scope, "We deploy on Tuesdays")
    bobs = await team.seed(team.chat.user_scope(team.bob), "Bob likes jazz")
    await team.dm(team.ann, "!remember I like oolong")
    async with (
        served.agent(await served.token(team.ann), mode=mode) as ann,
        served.agent(await served.token(team.bob), mode=mode) as bob,
    ):
        assert "jazz" in bob.instructions
        seen = ann.instructions + await ann.call("list") + await ann.call("search", query="jazz")
        assert ("oolong" in seen, "Tuesdays" in seen, "jazz" in seen) == (True, True, False)
        assert "no such note" in await ann.refusal("read", id=bobs.id)
        assert "no such note" in await ann.refusal("forget", id=bobs.id)
        await ann.call("write", text="I use vim")
    assert "written in some-editor" in await team.prompt(team.ann, "Which editor?")


async def test_even_a_managers_agent_only_proposes_team_changes(served):
    team = served.team
    old = await team.seed(team.chat.team_scope, "Staging is in Oslo")
    team.model.script = lambda _: '{"outdated": []}'
    async with served.agent(await served.token(team.mia)) as agent:
        await agent.call("forget", id=old.id)
        await agent.call("write", text="We squash commits", scope="team")
        assert "not theirs" in await agent.refusal(
            "write", text="Hi", scope="team", team="team:local"
        )
        card = await team.chat.posted("We squash commits")
        assert await team.team_notes() == ["Staging is in Oslo"]
        await team.idle()
        await team.click(team.mia, card, "Approve")
        assert "We squash commits" in await agent.call("snapshot")


@only("slack")
async def test_a_token_ends_when_revoked_or_its_person_is_erased(served):
    team = served.team
    assert "direct chat" in (await team.mention(team.ann, "!token")).text
    given = await team.dm(team.ann, "!token")
    first, second = given.text.split()[-1], await served.token(team.ann)
    assert await served.status_for("sjay_wrong") == 401
    assert await served.status_for(first, Origin="https://elsewhere.example") == 403
    assert (await team.dm(team.ann, "!token list")).text.count("made") == 2
    await team.click(team.ann, given[0], "Revoke")
    assert await served.status_for(first) == 401
    assert await served.status_for(second) != 401
    link = (await team.dm(team.ann, "!console")).text.rpartition("/")[2]
    assert await served.status_for(link) == 401
    await team.click(team.ann, (await team.dm(team.ann, "!forget me"))[0], "Erase for good")
    assert await served.status_for(second) == 401


@only("slack")
async def test_a_person_who_leaves_or_turns_memory_off_gets_nothing(served, monkeypatch):
    team = served.team
    await team.seed(team.chat.team_scope, "We deploy on Tuesdays")
    async with served.agent(await served.token(team.ann)) as agent:
        await team.dm(team.ann, "!memory off")
        assert "Memory is off" in await agent.refusal("list")
        await team.dm(team.ann, "!memory on")
        team.chat.remove_user(team.ann)
        monkeypatch.setattr(Cache, "has", lambda *_: False)
        assert "members" in await agent.refusal("list")


@only("slack")
async def test_the_url_names_the_project_and_can_only_narrow_a_token(served):
    team = served.team
    token, reading = await served.token(team.ann), await served.token(team.ann, "read-only")
    async with served.agent(token, "?project=git@example.com:acme/shop.git") as agent:
        await agent.call("write", text="Tests need Postgres", scope="project")
    for secret, query in ((token, "&read_only"), (reading, "")):
        async with served.agent(secret, f"?project=example.com/acme/shop{query}") as agent:
            assert "Postgres" in agent.instructions
            assert "memory_write" not in await agent.tools()
            assert "read-only" in await agent.refusal("write", text="I like tea")
    async with served.agent(await served.token(team.bob), "?project=example.com/acme/shop") as bob:
        assert bob.instructions == ""


@only("slack")
async def test_an_outage_is_not_taken_for_a_bad_token(served, monkeypatch):
    async def away(*_):
        raise redis.ConnectionError

    monkeypatch.setattr(passes, "check", away)
    assert await served.status_for("sjay_any") == 503
