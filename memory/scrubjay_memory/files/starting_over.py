"""Empties a scope's folder after a restore, so that it is written afresh."""

from contextlib import suppress
from pathlib import Path

from scrubjay_memory.database import Database
from scrubjay_memory.files import listing
from scrubjay_memory.files.folder import ARCHIVE, LOADED, Folder
from scrubjay_memory.files.sync import State


async def start_over(db: Database, root: Path, folder_id: str, scope: str) -> None:
    folder, key, revision = Folder(root, scope).path, db.key("mirror", scope), None
    with suppress(OSError):
        _, revision = listing.split_footer((folder / LOADED).read_text("utf-8", "replace"))
    stored = await db.redis.hget(key, folder_id)
    if not stored and revision is None:  # all that is here, someone typed
        return
    old = State.model_validate_json(stored) if stored else State()
    # What an editor still has open is ignored when it is saved.
    floor = max(old.revision, revision or 0)
    retired = [*old.retired, *(text_key for _, text_key in old.topics.values())]
    state = State(revision=floor, floor=floor, retired=retired)
    await db.redis.hset(key, folder_id, state.model_dump_json())
    await db.redis.delete(*(db.key("shown", f"{scope}/{folder_id}/{n}") for n in (LOADED, ARCHIVE)))
    for pattern in (LOADED, ARCHIVE, "memory/*.md", "log/*.md"):  # the rest is not ours
        for file in folder.glob(pattern):
            file.unlink()
