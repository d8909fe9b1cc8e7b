import asyncio
import shutil

import pytest

from scrubjay.process.background import in_background
from scrubjay_memory.erasing import erase
from scrubjay_memory.files import sync
from scrubjay_memory.files.mirror import Mirror
from scrubjay_memory.note import new_id
from tests.memory.making import ANN, OWN, forget, note, now, texts, write
from tests.standins import until

TOPIC = "# Release steps\n\n" + "Step after step. " * 40 + "Done."


class Files:
    def __init__(self, memory, root):
        self.memory, self.root, self.mirror = memory, root, Mirror(memory, root)
        self.folder = root / "user" / "local" / "ann"
        self.page = self.folder / "MEMORY.md"

    async def add(self, *words, dropped=()):
        change = await self.memory.notes.apply(write(*map(note, words), dropped=dropped))
        await self.mirror.sync(OWN)
        return change.added

    async def save(self, text, file=None):
        (file or self.page).write_bytes(text.encode() if isinstance(text, str) else text)
        await self.mirror.sync(OWN)

    async def edit(self, old, new, file=None):
        text = (file or self.page).read_text()
        assert old in text
        await self.save(text.replace(old, new), file)

    @property
    def lines(self):
        return [line for line in self.page.read_text().splitlines()[1:] if line and line[0] != "<"]


@pytest.fixture
def files(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(sync, "_SETTLES", 0)
    return Files(memory, tmp_path / "memory")


async def test_adding_changing_and_deleting_a_line_is_one_change_that_can_be_undone(files, memory):
    await files.add("I like tea", "I live in Oslo", "I ski")
    await files.edit("- I like tea\n- I live in Oslo", "- I live in Oslo, Norway\n- I row")
    assert sorted(await texts(memory)) == ["I live in Oslo, Norway", "I row", "I ski"]
    (_, change) = await memory.notes.log(OWN)
    assert {note.origin.how for note in change.added} == {"typed in a file"}
    await memory.notes.apply(change.reversed(new_id(), ANN, now()))
    await files.mirror.sync(OWN)
    assert sorted(files.lines) == ["- I like tea", "- I live in Oslo", "- I ski"]


async def test_headings_and_order_survive_writes_and_a_deleted_folder(files, memory):
    _, oslo = await files.add("I like tea", "I live in Oslo")
    await files.edit(
        "- I like tea\n- I live in Oslo", "## Home\n* I live in Oslo\n\n## Food\n- I like tea"
    )
    assert len(await memory.notes.log(OWN)) == 1
    await files.add("I live in Lisbon", dropped=(oslo,))
    expected = ["## Home", "* I live in Lisbon", "## Food", "- I like tea"]
    assert files.lines == expected
    for gone in (files.folder, files.root):
        shutil.rmtree(gone)
        await files.mirror.sync(OWN)
        assert files.lines == expected


async def test_a_save_from_an_editor_that_had_an_older_revision_is_merged(files, memory):
    tea, *_ = await files.add("I like tea", "I ski", "I sing")
    in_the_editor = files.page.read_text()
    await files.add("Written meanwhile")
    await memory.notes.apply(forget(tea))
    await files.mirror.sync(OWN)
    await files.save(in_the_editor.replace("- I ski", "- Typed by hand"))
    assert sorted(await texts(memory)) == ["I sing", "Typed by hand", "Written meanwhile"]
    await files.save(in_the_editor.replace("- I ski\n", ""))
    assert sorted(await texts(memory)) == ["I sing", "Written meanwhile"]


async def test_no_half_saved_file_changes_a_note(files, memory):
    await files.add("I like tea", "Ich wohne in Köln", TOPIC)
    before = await memory.notes.everything(OWN)
    for file in (files.page, *files.folder.glob("memory/*.md")):
        whole = file.read_bytes()
        for length in range(0, len(whole), 7):
            await files.save(whole[:length], file)
            assert await memory.notes.everything(OWN) == before
            await files.save(whole, file)


async def test_a_file_saved_on_windows_is_the_same_file(files, memory):
    await files.add("I like tea")
    await files.save("\ufeff" + files.page.read_text().replace("\n", "  \r\n") + "- I row\r\n")
    assert await texts(memory) == ["I like tea", "I row"]


async def test_a_file_in_another_encoding_is_left_alone_and_named(files, memory, caplog):
    await files.add("I like tea")
    saved = (files.page.read_text() + "- Köln").encode("cp1252")
    await files.save(saved)
    assert (files.page.read_bytes(), await texts(memory)) == (saved, ["I like tea"])
    assert "MEMORY.md is not UTF-8" in caplog.text


async def test_a_typed_secret_is_blanked_in_the_file_too(files, memory):
    await files.add("I like tea")
    await files.edit("- I like tea", "- My password is hunter2")
    assert files.lines == ["- My password is [secret]"]


async def test_a_note_cannot_make_a_preview_fetch_anything(files, memory):
    text = "See ![x](http://example.com/x) <img src=y>"
    await files.add(text)
    assert files.lines == [r"- See !\[x](http://example.com/x) \<img src=y>"]
    await files.edit("See", "Look at")
    assert await texts(memory) == [text.replace("See", "Look at")]


async def test_topics_are_files_that_can_be_edited_added_and_unlinked(files, memory):
    await files.add(TOPIC)
    (file,) = files.folder.glob("memory/release-steps-*.md")
    await files.edit("Done.", "Celebrate.", file)
    await files.save("Short, but\na topic", files.folder / "memory" / "My trip.md")
    assert await texts(memory) == [TOPIC.replace("Done.", "Celebrate."), "Short, but\na topic"]
    assert files.lines[1] == "- [Short, but](memory/My%20trip.md)"
    await files.edit(f"{files.lines[0]}\n", "")
    assert await texts(memory) == ["Short, but\na topic"]
    assert not file.exists()


async def test_the_archive_is_a_file_too(files, memory):
    await files.add(*(f"Fact {n}" for n in range(201)))
    await files.add("Fact 201")
    archive = files.folder / "archive.md"
    assert "- Fact 0\n- Fact 1\n" in archive.read_text()
    await files.edit("- Fact 0\n", "", archive)
    assert (await texts(memory))[0] == "Fact 1"
    await memory.notes.apply(forget(await memory.notes.saying(OWN, "Fact 1")))
    await files.mirror.sync(OWN)
    assert "Fact" not in archive.read_text()
    (log,) = files.folder.glob("log/*.md")
    assert "wrote 1, archived 1" in log.read_text()
    assert "Fact" not in log.read_text()


async def test_another_machines_folder_brings_nothing_back(files, memory, tmp_path):
    other = Files(memory, tmp_path / "other")
    tea, _ = await files.add("I like tea", "I ski")
    await other.mirror.sync(OWN)
    await memory.notes.apply(forget(tea))
    await files.add("I row")
    await other.edit("- I ski", "- I ski\n- I sing")
    assert await texts(memory) == ["I ski", "I row", "I sing"]
    await erase(memory, ANN)
    await other.mirror.sync(OWN)
    assert (await texts(memory), other.folder.exists()) == ([], False)


async def test_the_running_mirror_follows_both_sides(files, memory):
    files.folder.mkdir(parents=True)
    files.page.write_text("- Typed while it was stopped\n")
    async with in_background(files.mirror.run()):
        await until(lambda: texts(memory))
        await memory.notes.apply(write(note("From a worker")))
        await until(lambda: "From a worker" in files.page.read_text())
        shutil.rmtree(files.root)
        await until(files.page.exists)
        with files.page.open("a") as page:
            page.write("- Typed while it runs\n")
        await until(lambda: memory.notes.saying(OWN, "Typed while it runs"))
        assert len(await texts(memory)) == 3


async def test_changing_a_line_back_in_the_same_editor_changes_the_note_back(files, memory):
    await files.add("I sit on floor 3")
    in_the_editor = files.page.read_text()
    for floor in ("floor 4", "floor 3", "floor 4"):
        await files.save(in_the_editor.replace("floor 3", floor))
        assert await texts(memory) == [f"I sit on {floor}"]


async def test_a_retitled_link_or_a_lone_fence_forgets_nothing(files, memory):
    await files.add(TOPIC, "I ski")
    await files.edit("- [Release steps]", "```\n- [Shipping]")
    assert await texts(memory) == [TOPIC, "I ski"]


@pytest.mark.parametrize("erased", [False, True])
async def test_a_stale_save_revives_nothing_that_was_forgotten_or_erased(files, memory, erased):
    notes = await files.add(TOPIC, "I ski")
    open_files = {
        file: file.read_text() for file in (files.page, *files.folder.glob("memory/*.md"))
    }
    await (erase(memory, ANN) if erased else memory.notes.apply(forget(*notes)))
    await files.mirror.sync(OWN)
    for file, text in open_files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        await files.save(text, file)
    assert await texts(memory) == []
    assert not any(
        "ski" in f.read_text() or "Step" in f.read_text() for f in files.root.rglob("*.md")
    )


async def test_more_syncs_at_once_than_there_are_threads_all_finish(memory, tmp_path):
    await memory.notes.apply(write(note("I like tea")))
    await asyncio.gather(*(Mirror(memory, tmp_path).sync(OWN) for _ in range(50)))
    assert "I like tea" in (tmp_path / "user/local/ann/MEMORY.md").read_text()
