"""The stored backup, damaged files, and formats from the future."""

import asyncio
import json
import stat
from zipfile import ZipFile, ZipInfo

import pytest

from scrubjay.backup.archive import open_checked
from scrubjay.errors import Problem
from scrubjay.routines import roster
from tests.backup.conftest import FORMAT_1, contents, restore
from tests.memory.making import ANN, OWN, TEAM, texts
from tests.memory.search.asking import found


async def test_the_stored_backup_of_format_1_opens(store, scrubjay):
    await restore(store, FORMAT_1)
    memory, home = store.memory, store.settings.home
    assert await texts(memory, OWN) == ["I like tea"]
    assert await texts(memory, TEAM) == ["We deploy on Tuesdays"]
    assert await memory.notes.count("channel:local:rooms") == 205
    assert "Room 0 has 3 chairs" in [
        n.text for n in await memory.notes.archived("channel:local:rooms")
    ]
    assert await found(memory, "painting", [TEAM]) == ["I painted a sunrise"]
    log = await memory.notes.log("user:local:bob")
    assert [change.action for change in log] == ["write", "write", "forget"]
    (routine,) = await roster.owned_by(store, ANN)
    assert (routine.text, routine.schedule.cron) == ("Water the fern", "0 9 * * *")
    assert await store.redis.zscore(f"{store.queue.prefix}due", f"t:{routine.awaited}")
    assert (home / "workspaces/user/local/ann/plan.txt").read_text() == "Repot the fern\n"
    assert "Ask around" in (home / "skills/standup/SKILL.md").read_text()
    assert "- I like tea" in (home / "memory/user/local/ann/MEMORY.md").read_text()

    scrubjay.env["SCRUBJAY_HOME"] = str(home)  # whose restored settings name the server and Mia
    await scrubjay.ok("memory", "undo", "--scope", "user:local:bob")
    assert await texts(memory, "user:local:bob") == ["I play the oboe", "I cycle to work"]
    assert "Approved by mia" in await scrubjay.ok("chat", "--user", "mia", input="/approve\n")
    assert await texts(memory, TEAM) == ["We deploy on Tuesdays", "Lunch is at one"]


def repacked(path, format=1, members=()):
    with ZipFile(FORMAT_1) as old, ZipFile(path, "w") as new:
        for info in old.infolist()[:-1]:
            new.writestr(info, old.read(info))
        for name, mode in members:
            info = ZipInfo(name)
            info.external_attr = mode << 16
            new.writestr(info, "..")
        manifest = json.loads(old.read("scrubjay.json"))
        manifest |= {"format": format, "members": len(new.namelist()) + 1}
        new.writestr("scrubjay.json", json.dumps(manifest))
    return path


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda whole: b"", "not a Scrubjay backup"),
        (lambda whole: b"Dear diary", "not a Scrubjay backup"),
        (lambda whole: whole[:-30], "cut short"),
        (lambda whole: whole[:5000] + bytes(8) + whole[5008:], "damaged"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, spoil, complaint):
    (tmp_path / "b.zip").write_bytes(spoil(FORMAT_1.read_bytes()))
    with pytest.raises(Problem, match=complaint):
        open_checked(tmp_path / "b.zip")


@pytest.mark.parametrize(
    "members",
    [
        [("../outside", stat.S_IFREG)],
        [("/outside", stat.S_IFREG)],
        [("skills/%2E%2E", stat.S_IFDIR)],
        [("skills/link", stat.S_IFLNK), ("skills/link/outside", stat.S_IFREG)],
        [("workspaces/user:local:bob", stat.S_IFLNK)],
        [("workspaces/..", stat.S_IFDIR)],
        [("redis", stat.S_IFDIR)],
    ],
)
def test_a_path_that_leads_elsewhere_is_refused(tmp_path, members):
    with pytest.raises(Problem, match="does not belong"):
        open_checked(repacked(tmp_path / "b.zip", members=members))


async def test_a_backup_of_a_newer_format_is_refused_before_a_home_is_made(scrubjay, tmp_path):
    finished = await scrubjay.run("restore", repacked(tmp_path / "b.zip", format=2))
    assert (finished.status, "has format 2" in finished.err) == (1, True)
    assert not scrubjay.home.exists()


async def test_a_store_of_a_newer_format_is_refused_untouched(
    scrubjay, redis_server, redis, prefix
):
    scrubjay.env |= {"SCRUBJAY_REDIS_URL": redis_server.url, "SCRUBJAY_REDIS_PREFIX": prefix}
    await redis.set(f"{prefix}:format", 2)
    before = await contents(redis, prefix)
    commands = [("backup",), ("restore", FORMAT_1, "--yes"), ("worker",), ("chat",)]
    for finished in await asyncio.gather(*(scrubjay.run(*command) for command in commands)):
        assert (finished.status, "The store has format 2" in finished.err) == (1, True)
    assert await contents(redis, prefix) == before
    assert list(scrubjay.folder.rglob("*")) == []
