"""Files from the workspace to the chat, and back."""

import os
from pathlib import PurePosixPath

import pytest

from scrubjay.slack import uploading
from scrubjay.workspace import folder
from scrubjay_memory.errors import Refused
from tests.standins import Call
from tests.standins.discord_guild import ATTACH, EVERYONE
from tests.tools.test_shell_sandbox import needs_a_sandbox  # noqa: F401

CHART = bytes(range(256)) * 40


@pytest.fixture
async def team(unstarted, monkeypatch):
    role = unstarted.chat.add_role("builders")
    unstarted.ann = unstarted.chat.add_user("Sam", roles=[role])
    if unstarted.chat.name == "discord":
        monkeypatch.setenv("SCRUBJAY_DISCORD__TOOL_ROLES", role)
    return await unstarted.start(workspaces={"disk_mb": 1})


async def send_chart(team):
    workspace = team.store.settings.workspace(team.chat.channel_scope(team.general))
    folder.write(workspace, PurePosixPath("out/chart.png"), CHART)
    team.model.then(Call("send_file", path="/workspace/out/chart.png"), "There")
    await team.chat.mention(team.ann, team.general, "send it")
    return await team.chat.posted("There")


@pytest.mark.parametrize("fault", [None, "drop_after", "500"])
async def test_a_file_arrives_once_beside_the_reply(team, fault, monkeypatch):
    monkeypatch.setattr(uploading, "SHARED_WITHIN", 0.2)
    faults = [fault]
    team.chat.fault = lambda kind: faults.pop() if faults else None
    reply = await send_chart(team)
    (sent,) = (post for post in team.chat.posts if post.files)
    assert sent.files == {"chart.png": CHART}
    assert (sent.channel, sent.thread) == (reply.channel, reply.thread)


async def test_the_model_is_told_when_the_platform_refuses_the_file(team):
    if team.chat.name == "slack":
        team.chat.scopes.remove("files:write")
    else:
        team.chat.roles[team.chat.guild_id]["permissions"] = str(EVERYONE & ~ATTACH)
    await send_chart(team)
    assert "refused the file" in team.model.requests[-1].results[0]


async def test_the_terminal_names_the_path(scrubjay, model):
    workspace = scrubjay.home / "workspaces/user/local/ann"
    folder.write(workspace, PurePosixPath("chart.png"), CHART)
    model.then(Call("send_file", path="chart.png"))
    shown = await scrubjay.ok("chat", "--user", "ann", input="send it\n", **model.env)
    assert f"The file is at {workspace}/chart.png" in shown


async def test_attachments_are_saved_under_plain_names_while_there_is_room(team):
    files = [("../my chart.bin", "video/mp4", CHART), ("big.bin", "video/mp4", CHART * 100)]
    team.model.then(Call("save_attachments"))
    await team.dm(team.ann, "keep these", files=files)
    workspace = team.store.settings.workspace(team.chat.user_scope(team.ann))
    (saved,) = workspace.glob("attachments/*/*")
    assert (saved.name, saved.read_bytes()) == ("_my_chart.bin", CHART)
    result = team.model.requests[-1].results[0]
    assert f"Saved {saved.relative_to(workspace)}" in result
    assert "big.bin was not saved" in result


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/key").write_text("key")
    (workspace := tmp_path / "workspace").mkdir()
    (workspace / "link").symlink_to(tmp_path / "outside/key")
    (workspace / "door").symlink_to(tmp_path / "outside")
    (workspace / "big").write_bytes(CHART)
    (workspace / "sub").mkdir()
    os.mkfifo(workspace / "pipe")
    return workspace


@pytest.mark.parametrize(
    "path", ["link", "door/key", "../outside/key", "{}/outside/key", "pipe", "sub", "big", "", "no"]
)
def test_only_a_plain_file_inside_the_folder_and_the_limit_is_read(workspace, path):
    with pytest.raises(Refused):
        folder.read(workspace, folder.relative(path.format(workspace.parent)), 100)


def test_a_folder_swapped_for_a_link_midway_does_not_lead_out(workspace, monkeypatch):
    (workspace / "sub/key").write_text("mine")
    real = os.open

    def swapping(name, *arguments, **options):
        if name == "key":
            (workspace / "sub").rename(workspace / "moved")
            (workspace / "door").rename(workspace / "sub")
        return real(name, *arguments, **options)

    monkeypatch.setattr(os, "open", swapping)
    assert folder.read(workspace, PurePosixPath("sub/key"), 100) == b"mine"


def test_writing_follows_no_link(workspace):
    folder.write(workspace, PurePosixPath("link"), b"new")
    with pytest.raises(Refused):
        folder.write(workspace, PurePosixPath("door/key"), b"new")
    assert (workspace.parent / "outside/key").read_text() == "key"
