"""A backup's files: unpacked out of sight first, and then moved into place."""

import calendar
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

from scrubjay.backup.archive import files, mode_of
from scrubjay.backup.settings_files import restored_settings
from scrubjay.chat.events import now
from scrubjay.settings import Settings
from scrubjay.workspace.folder import NOBODY
from scrubjay_memory.scopes import owner_of


class Unpacked:
    def __init__(self, settings: Settings, home: Path, workspaces: Path) -> None:
        self._settings, self._home, self._workspaces = settings, home, workspaces

    def fill(self, archive: ZipFile, erased: Collection[str]) -> None:
        for name, content in restored_settings(archive, self._settings).items():
            current = self._settings.home / name
            if content != (current.read_text("utf-8-sig") if current.exists() else ""):
                (self._home / name).touch(0o600)
                (self._home / name).write_text(content, "utf-8")
        for parts, info in sorted(files(archive).items()):
            if parts[0] == "skills":
                path = self._home.joinpath(*parts)
            elif parts[0] == "workspaces" and owner_of(parts[1]) not in erased:
                path = self._workspaces.joinpath(*parts[1:])
            else:
                continue
            if stat.S_ISDIR(mode := mode_of(info)):
                path.mkdir(mode & 0o777 | 0o700)
            elif stat.S_ISLNK(mode):
                path.symlink_to(os.fsdecode(archive.read(info)))
            else:
                with archive.open(info) as member, path.open("xb") as file:
                    shutil.copyfileobj(member, file)
                path.chmod(mode & 0o777)
                os.utime(path, (changed := calendar.timegm(info.date_time), changed))
            if parts[0] == "workspaces" and os.geteuid() == 0:  # the shell then runs as nobody
                os.lchown(path, NOBODY, NOBODY)

    def put_in_place(self, erased: Collection[str]) -> list[Path]:
        """Returns where the settings and skills that it replaced are kept."""
        kept = []
        for new in sorted(self._home.iterdir()):
            if os.path.lexists(path := self._settings.home / new.name):
                kept.append(path.rename(f"{path}.before-{now():%Y%m%d-%H%M%S-%f}"))
            new.rename(path)
        for new in sorted(self._workspaces.iterdir()):
            if owner_of(new.name) not in erased:
                if os.path.lexists(path := self._settings.workspace(new.name)):
                    path.rename(f"{new} replaced")
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                new.rename(path)
        return kept


@contextmanager
def unpacking(settings: Settings) -> Iterator[Unpacked]:
    """Two folders, as a rename cannot cross from one file system to another."""
    with _hidden_in(settings.home) as home, _hidden_in(settings.workspace("")) as workspaces:
        yield Unpacked(settings, home, workspaces)


@contextmanager
def _hidden_in(parent: Path) -> Iterator[Path]:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = mkdtemp(prefix=".restoring-", dir=parent)
    try:
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
