"""The walls and limits, tried on files and servers that the tests set up."""

import asyncio
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest
import uvloop

from scrubjay.settings import Settings
from scrubjay.workspace import availability, sandbox, walls
from scrubjay.workspace.folder import MB
from scrubjay.workspace.walls import PROCESSES, Walls
from tests.standins import until

FOR_EVER = "tail -f /dev/null"


@pytest.fixture(autouse=True)
async def needs_a_sandbox():
    if fault := await availability.fault(Settings()):
        pytest.skip(fault)


@pytest.fixture
def bash(tmp_path):
    async def run(command, home=tmp_path, **limits):
        around = replace(Walls.around(Settings(home=home), "user:local:ann"), **limits)
        outcome = await sandbox.run(around, ["bash", "-c", command])
        outcome.text = outcome.output.decode()
        return outcome

    return run


def alive(mark):
    found = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += path.read_bytes().startswith(mark.encode())
    return found


async def test_it_sees_no_other_folder_and_no_variable(bash, tmp_path, monkeypatch):
    monkeypatch.setenv("A_KEY", "hunter2")
    (tmp_path / "private").write_text("hunter2")
    seen = await bash(f"cat {tmp_path}/private ../private /proc/*/environ; env")
    assert "HOME=/workspace" in seen.text
    assert "hunter2" not in seen.text


async def test_it_can_write_only_its_folder_and_scratch_space(bash):
    asked = "for d in / /usr /etc /dev /dev/shm /tmp /workspace; do test -w $d && echo $d; done"
    assert (await bash(asked)).text.split() == ["/dev/shm", "/tmp", "/workspace"]
    assert (await bash("id -u")).text != "0\n"


async def test_a_home_inside_a_system_directory_is_covered(bash, monkeypatch):
    with TemporaryDirectory(dir="/var/tmp") as name:
        system = Path(name)
        system.chmod(0o755)
        for file in ("program", "home/config.toml", "app/.env", "venv/key", "linked.env"):
            (system / file).parent.mkdir(exist_ok=True)
            (system / file).write_text(f"{file}\n")
        (system / "home/.env").symlink_to(system / "linked.env")
        monkeypatch.setattr(walls, "_SYSTEM", (*walls._SYSTEM, name))
        monkeypatch.setattr("sys.prefix", str(system / "venv"))
        monkeypatch.chdir(system / "app")
        seen = await bash(f"grep -rhs . {name}", home=system / "home")
    assert seen.text == "program\n"


async def test_the_network_is_there_only_if_allowed(bash):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": </dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert (await bash(connect)).status == 1
        assert (await bash(connect, network=True)).status == 0


async def test_the_network_and_a_redis_without_a_password_mean_no_shell():
    def settings(url):
        return Settings(redis_url=url, workspaces={"network": True})

    assert "password" in await availability.fault(settings("redis://db"))
    assert not await availability.fault(settings("redis://:word@db"))


@pytest.mark.parametrize("ending", ["exit", "time", "cancel"])
async def test_no_process_outlives_the_command(bash, ending):
    mark = uuid4().hex
    command = f"setsid bash -c 'exec -a {mark} {FOR_EVER}' & until test -e go; do :; done"
    running = asyncio.create_task(bash(command, seconds=1.5 if ending == "time" else 60))
    await until(lambda: alive(mark))
    if ending == "exit":
        await bash("touch go")
    if ending == "cancel":
        running.cancel()
    await asyncio.wait([running])
    assert not alive(mark)
    assert ending != "time" or "1.5 seconds" in running.result().stopped


async def test_endless_output_is_stopped(bash):
    assert "printed over" in (await bash("yes")).stopped


async def test_memory_is_limited_for_each_process_and_for_all(bash):
    one = await bash("dd if=/dev/zero of=/dev/null bs=60M count=1", memory=40 * MB)
    assert "memory exhausted" in one.text
    hold = f"dd if=/dev/zero bs=30M count=1 | {FOR_EVER}"
    many = await bash(f"for i in 1 2 3 4; do {hold} & done; wait", memory=40 * MB)
    assert "together" in many.stopped


async def test_processes_are_limited(bash):
    start = f"i=0; while [ $i -lt {PROCESSES + 20} ]; do {FOR_EVER} & i=$((i+1)); done"
    assert "fork" in (await bash(f"exec sh -c '{start}'", seconds=10)).text.lower()


async def test_a_growing_folder_is_stopped_and_can_then_only_be_cleared(bash):
    fill = f"for i in 1 2 3; do head -c 900000 /dev/zero >$i; done; {FOR_EVER}"
    assert "grew past 2 MB" in (await bash(fill, disk=2 * MB)).stopped
    assert (await bash("echo more >>1", disk=2 * MB)).status != 0
    assert (await bash("rm 1 2 3", disk=2 * MB)).status == 0
    assert (await bash("echo more >1", disk=2 * MB)).status == 0


async def test_deleted_files_that_are_still_open_count(bash):
    fill = "exec 3>a 4>b; rm a b; head -c 1500000 /dev/zero | tee /dev/fd/3 >&4"
    assert "grew past" in (await bash(f"{fill}; {FOR_EVER}", disk=2 * MB)).stopped


def test_it_runs_on_the_workers_own_event_loop(bash):
    assert {uvloop.run(bash("echo hello")).text for _ in range(10)} == {"hello\n"}


async def test_a_command_that_is_cancelled_as_it_starts_ends(bash):
    for attempt in range(40):
        outcome = await asyncio.wait_for(bash(FOR_EVER, seconds=attempt / 2000), 20)
        assert "it ran for over" in outcome.stopped
