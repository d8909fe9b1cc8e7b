"""One scope's folder on disk."""

import os
import time
from contextlib import suppress
from pathlib import Path

from scrubjay_memory.errors import Refused

LOADED, ARCHIVE = "MEMORY.md", "archive.md"
_LARGEST = 64 * 1024 * 1024


class Moved(Exception):
    """Someone saved the file after we read it."""


class Folder:
    def __init__(self, root: Path, scope: str) -> None:
        self.path = root.joinpath(*scope.split(":"))
        self.stamps: dict[str, str] = {}

    def scan(self) -> float:
        """Note each file's state. Returns the seconds since the latest was saved."""
        topics = [f"memory/{path.name}" for path in self.path.glob("memory/[!.]*.md")]
        stamps = {name: self._stamp(name) for name in (LOADED, ARCHIVE, *sorted(topics))}
        self.stamps = {name: stamp for name, stamp in stamps.items() if stamp}
        latest = max((int(stamp.split()[0]) for stamp in self.stamps.values()), default=0)
        return abs(time.time() - latest / 1e9)

    def read(self, name: str) -> str:
        if name not in self.stamps:
            return ""
        path = self.path / name
        if int(self.stamps[name].split()[1]) > _LARGEST:
            raise Refused(f"{path} is over the limit of 64 MB.")
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := path.read_text("utf-8-sig")):
                return text
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.")

    def write(self, name: str, text: str) -> None:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".saving")
        draft.write_text(text, "utf-8")
        self._must_be_as_read(name)
        status = draft.stat()
        draft.replace(path)
        self.stamps[name] = _stamp(status)

    def remove(self, name: str) -> None:
        self._must_be_as_read(name)
        (self.path / name).unlink(missing_ok=True)
        self.stamps.pop(name, None)

    def append(self, name: str, heading: str, line: str) -> None:
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{line}\n" if file.tell() else f"{heading}\n\n{line}\n")

    def _must_be_as_read(self, name: str) -> None:
        if self._stamp(name) != self.stamps.get(name, ""):
            raise Moved(name)

    def _stamp(self, name: str) -> str:
        try:
            return _stamp((self.path / name).stat())
        except FileNotFoundError:
            return ""


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"
