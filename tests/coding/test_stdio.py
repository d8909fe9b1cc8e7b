import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay.coding import project, tools
from scrubjay_memory.errors import Refused
from scrubjay_memory.notes import Loaded
from tests.coding.conftest import git, over_stdio, repository
from tests.memory.making import note, write

ANN = ("--user", "ann")


async def test_an_agent_keeps_marked_notes_that_its_person_can_undo_in_chat(scrubjay):
    async with over_stdio(scrubjay, *ANN) as agent:
        assert agent.instructions == ""
        saved = await agent.call("write", text="I indent with tabs")
        await agent.call("write", text="My token is sk-ant-" + "a1" * 20)
        assert "written in some-editor" in await agent.call("search", query="indent")
        id = re.search(r"Its id is (\w+)", saved)[1]
        assert "I indent with tabs" in await agent.call("read", id=id)
        forgotten = await agent.call("forget", id=id)
        assert "tabs" not in await agent.call("list") + await agent.call("snapshot")
        await agent.call("undo", id=re.search(r"with the id (\w+)", forgotten)[1])
        assert "2 of 200 lines" in await agent.call("status")
        assert "no project" in await agent.refusal("write", text="Use make", scope="project")
        assert "text: Field required" in await agent.refusal("write")
        assert "50,000" in await agent.refusal("write", text="x" * 50_001)
    assert "tabs" in (scrubjay.home / "memory/user/local/ann/MEMORY.md").read_text()
    undo = re.search(r"with the id (\w+)", saved)[1]
    said = await scrubjay.ok("chat", *ANN, input=f"/why tabs\n/undo {undo}\n")
    assert "Told by ann in some-editor" in said
    assert await scrubjay.notes("user:local:ann") == ["My token is [secret]"]


async def test_a_team_note_waits_for_a_manager_who_finds_its_card_in_chat(scrubjay):
    scrubjay.env["SCRUBJAY_MANAGERS"] = "mia"
    await scrubjay.ok("memory", "add", "--scope", "user:local:bob", "Bob likes jazz")
    async with over_stdio(scrubjay, *ANN) as agent:
        assert "Sent to a manager" in await agent.call("write", text="We squash", scope="team")
        assert "manager: 1" in await agent.call("status")
        assert await agent.call("snapshot") == "There are no notes."
    said = await scrubjay.ok("chat", "--user", "mia", input="/approve\n")
    assert "ann (in some-editor) proposes a team note" in said
    async with over_stdio(scrubjay, *ANN, "--read-only", mode="auto") as agent:
        assert "We squash" in agent.instructions
        assert "jazz" not in agent.instructions
        assert "memory_snapshot" not in agent.instructions
        assert all(tool.annotations.read_only_hint for tool in (await agent.tools()).values())
        assert "read-only" in await agent.refusal("write", text="I like tea")


async def test_project_notes_reach_a_worktree_and_never_chat(scrubjay, tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", tmp_path / "branch")
    (shop / ".env").write_text("SCRUBJAY_REDIS_URL=unix:///no/such/socket")
    async with over_stdio(scrubjay, *ANN, cwd=shop) as agent:
        await agent.call("write", text="Tests need Postgres", scope="project")
    async with over_stdio(scrubjay, *ANN, cwd=tmp_path / "branch") as agent:
        assert "Postgres" in agent.instructions
    assert "Postgres" not in await scrubjay.ok("chat", *ANN, input="/memory\nTests need what?\n")


async def test_a_person_that_cannot_be_checked_is_refused_at_the_start(scrubjay):
    assert "no Slack tokens" in (await scrubjay.run("mcp", "--user", "slack:T1:U1")).err


@pytest.mark.parametrize("remote", [None, "git@example.com:acme/shop.git"])
def test_clones_and_worktrees_are_one_project(tmp_path, remote):
    shop = repository(tmp_path / "shop", remote)
    (shop / "src").mkdir()
    git(shop, "commit", "--allow-empty", "-m", "second")
    git(shop, "worktree", "add", tmp_path / "branch")
    git(tmp_path, "clone", "shop", "copy")
    git(tmp_path, "clone", "--depth=1", f"file://{tmp_path}/copy", "shallow")
    folders = ("shop", "shop/src", "branch", "copy", "shallow")
    (name,) = {next(project.names_of(tmp_path / folder)) for folder in folders}
    assert name not in ("", next(project.names_of(repository(tmp_path / "other"))))
    assert not list(project.names_of(tmp_path))


async def test_a_project_keeps_its_notes_when_it_gains_a_commit_and_a_remote(memory, tmp_path):
    git(tmp_path, "init")
    name = await project.chosen(memory, "local:ann", None, tmp_path)
    await memory.as_operator(write(note("Tests need Postgres", f"project:{name}:local:ann")))
    git(tmp_path, "commit", "--allow-empty", "-m", "first")
    git(tmp_path, "remote", "add", "origin", "git@example.com:acme/shop.git")
    assert await project.chosen(memory, "local:ann", None, tmp_path) == name
    assert (await project.chosen(memory, "local:bob", None, tmp_path)).startswith("shop-")


def test_every_spelling_of_a_remote_is_one_project():
    (name,) = {
        project.named(remote)
        for remote in (
            "git@example.com:acme/shop.git",
            "ssh://git@example.com:2222/acme/shop",
            "https://ann:hunter2@Example.com/Acme/shop.git/",
            "example.com/acme/shop",
        )
    }
    assert name.startswith("shop-")
    assert name != project.named("example.com/other/shop")
    with pytest.raises(Refused):
        project.named("../etc")


@given(
    st.lists(st.lists(st.text("aé漢 ", min_size=1, max_size=200), max_size=20), max_size=4),
    st.integers(300, 5000),
)
def test_the_handshake_fits_is_stable_and_points_on_only_when_cut(texts, most):
    scopes = ("team:local", "user:local:ann", "bot:b:local:ann", "project:p:local:ann")
    loaded = [
        Loaded(scope, "1", tuple(note(text, scope) for text in some))
        for scope, some in zip(scopes, texts, strict=False)
    ]
    shown = tools.instructions(loaded, most)
    ids = [one.id for scope in loaded for one in scope.notes]
    assert len(shown.encode()) <= most
    assert shown == tools.instructions([Loaded(x.scope, "1", x.notes) for x in loaded], most)
    assert ("memory_snapshot" in shown) == any(id not in shown for id in ids)
    assert bool(shown) == bool(ids)
