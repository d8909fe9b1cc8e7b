import pytest

from scrubjay.backup.saving import back_up
from scrubjay.backup.working_copy import working_copy
from scrubjay.changes.erasure import erase_person
from scrubjay_memory.people import Identity
from scrubjay_memory.switches import Switch
from tests.backup.conftest import restore
from tests.conftest import only

pytestmark = only("slack")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


async def test_a_restore_grants_nothing_again_that_was_withdrawn(team, file):
    ann, channel = f"slack:T1:{team.ann}", team.chat.channel_scope(team.general)
    await team.memory.people.save(Identity(accounts=(ann, "discord:42")))
    await team.mention(team.mia, "!channel team on")
    await team.mention(team.mia, "!learning on")
    await back_up(team.store, file)
    await team.dm(team.ann, "!unlink")
    await team.dm(team.ann, "!memory off")
    await team.mention(team.mia, "!channel team off")
    await restore(team.store, file)
    assert (await team.memory.people.identity("discord:42")).accounts == ("discord:42",)
    assert await team.memory.switches.read(
        (Switch.TEAM_ALLOWED, channel),
        (Switch.LEARNING, channel),
        (Switch.MEMORY_OFF, f"bot:scrubjay:{ann}"),
    ) == [False, True, True]


async def test_a_restore_leaves_other_files_in_the_markdown_folder(team, file, home):
    await team.seed("team:local", "We deploy on Tuesdays")
    await team.store.mirror.sync_all()
    await back_up(team.store, file)
    (own := home / "memory/team/local/plan.txt").write_text("Mine")
    await restore(team.store, file)
    assert own.read_text() == "Mine"


async def test_an_erasure_reaches_a_backups_working_copy(team):
    await team.dm(team.ann, "!remember I have lupus")
    async with working_copy(team.store) as copy:
        await copy.run("freeze", 3600)
        await erase_person(team.store, f"slack:T1:{team.ann}")
        assert await copy.names("*") == []


async def test_a_restore_keeps_an_account_that_was_unlinked_before_the_other_was_erased(team, file):
    ann = f"slack:T1:{team.ann}"
    await team.dm(team.ann, "!remember I like tea")
    await team.memory.people.save(Identity(accounts=(ann, "discord:42")))
    await back_up(team.store, file)
    await team.dm(team.ann, "!unlink")
    await erase_person(team.store, "discord:42")
    assert (await restore(team.store, file)).erased == {"discord:42"}
    assert await team.own_notes(team.ann) == ["I like tea"]
