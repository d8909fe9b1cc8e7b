"""Writes a backup."""

import errno
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from scrubjay.backup.archive import KEYS, MANIFEST, SETTINGS, Manifest
from scrubjay.backup.working_copy import working_copy
from scrubjay.chat.events import now
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.store.connection import Store
from scrubjay_memory.database import FORMAT
from scrubjay_memory.scopes import is_scope

_ZIP_EPOCH = (1980, 1, 1, 0, 0, 0)


async def back_up(store: Store, path: Path) -> list[str]:
    """Returns the files that it was not allowed to read."""
    taken = Problem(f"{path} exists already. Name another file, or remove that one.")
    if os.path.lexists(path):
        raise taken
    if not path.parent.is_dir():
        raise Problem(f"There is no folder {path.parent}. Make it, or name another.")
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as beside,
        tempfile.NamedTemporaryFile(dir=beside, delete=False) as draft,  # mode 600
    ):
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            at = now()
            async with working_copy(store) as copy:
                with archive.open(KEYS, "w", force_zip64=True) as keys:
                    async for part in copy.read():
                        keys.write(part.line())
            unread = _add_files(archive, store.settings, os.fstat(draft.fileno()))
            manifest = Manifest(format=FORMAT, at=at, members=len(archive.namelist()) + 1)
            archive.writestr(MANIFEST, manifest.model_dump_json())
        draft.flush()
        os.fsync(draft.fileno())
        try:
            path.touch(0o600, exist_ok=False)  # as a rename would overwrite
        except FileExistsError:
            raise taken from None
        Path(draft.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
    return unread


def _add_files(archive: ZipFile, settings: Settings, draft: os.stat_result) -> list[str]:
    unread = []

    def add(name: str, entry: str | Path, parent: int | None = None) -> None:
        """Goes by descriptors: a running command could swap a folder for a link meanwhile."""
        try:
            status = os.lstat(entry, dir_fd=parent)
            if stat.S_ISLNK(status.st_mode):
                target = os.readlink(entry, dir_fd=parent)
                archive.writestr(_info(name, status), os.fsencode(target))
            if stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
                return
            handle = os.open(entry, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        except OSError as error:
            if error.errno != errno.ENOENT:
                unread.append(name)
            return
        try:
            if stat.S_ISDIR((status := os.fstat(handle)).st_mode):
                archive.writestr(_info(name, status), b"")
                for child in sorted(os.listdir(handle)):  # noqa: PTH208
                    add(f"{name}/{child}", child, handle)
            elif stat.S_ISREG(status.st_mode) and not os.path.samestat(status, draft):
                with (
                    open(handle, "rb", closefd=False) as source,
                    archive.open(_info(name, status), "w", force_zip64=True) as member,
                ):
                    shutil.copyfileobj(source, member)
        except RecursionError:
            unread.append(name)
        finally:
            os.close(handle)

    for name, path in _covered(settings):
        add(name, path.resolve())
    return unread


def _covered(settings: Settings) -> Iterator[tuple[str, Path]]:
    yield from ((name, settings.home / name) for name in (*SETTINGS, "skills"))
    root = settings.workspace("")
    for folder in sorted([*root.glob("*/*/*"), *root.glob("*/*/*/*")]):
        if is_scope(scope := ":".join(folder.relative_to(root).parts)) and folder.is_dir():
            yield f"workspaces/{scope}", folder


def _info(name: str, status: os.stat_result) -> ZipInfo:
    changed = max(_ZIP_EPOCH, time.gmtime(min(max(status.st_mtime, 0), 2**32))[:6])
    info = ZipInfo(quote(os.fsencode(name), safe="/: "), changed)
    info.external_attr, info.compress_type = status.st_mode << 16, ZIP_DEFLATED
    return info
