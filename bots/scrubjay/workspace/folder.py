"""Reads, writes and measures a workspace from outside, while a command may be changing it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from scrubjay_memory.errors import Refused

# Where commands see the folder.
INSIDE = "/workspace"
# Stands in for root, whom the kernel exempts from limits and lets change device files.
NOBODY = 65534
MB = 1_000_000
# An empty file takes up space too, which also bounds the time that measuring takes.
_LEAST = 4096
_UNMEASURABLE = 1 << 60


def create(folder: Path) -> None:
    # A command can open up its own folder, but not the one above it.
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    _hand_over(folder)
    folder.chmod(0o700)  # an earlier command may have locked itself out


def relative(path: str) -> PurePosixPath:
    within = PurePosixPath(path.removeprefix(f"{INSIDE}/").removeprefix("~/"))
    if within.is_absolute() or not within.parts or ".." in within.parts or "\0" in path:
        raise Refused(f"Give the path of a file inside {INSIDE}.")
    return within


def read(folder: Path, path: PurePosixPath, most: int) -> bytes:
    with _parent(folder, path) as parent:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        opened = os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        try:
            if not stat.S_ISREG(os.fstat(opened).st_mode):
                raise Refused(f"{path} is not a plain file.")
            with os.fdopen(opened, "rb", closefd=False) as file:
                content = file.read(most + 1)
        finally:
            os.close(opened)
    if len(content) > most:
        raise Refused(f"{path} is over the limit of {most / MB:g} MB.")
    return content


def write(folder: Path, path: PurePosixPath, content: bytes) -> None:
    create(folder)
    with _parent(folder, path, make=True) as parent:
        with suppress(FileNotFoundError):
            os.unlink(path.name, dir_fd=parent)
        # O_EXCL refuses a link that has been put there since.
        opened = os.open(path.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent)
        with os.fdopen(opened, "wb") as file:
            _hand_over(opened)
            file.write(content)


def size(folder: Path) -> int:
    """In bytes. A part that cannot be looked into counts as more than any limit."""
    total, waiting, seen = 0, [str(folder)], set()
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        found = entry.stat(follow_symlinks=False)
                        total += max(_LEAST, 0 if found.st_ino in seen else found.st_blocks * 512)
                        seen.add(found.st_ino)
                        if stat.S_ISDIR(found.st_mode):
                            waiting.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            total += _UNMEASURABLE
    return total


@contextmanager
def _parent(folder: Path, path: PurePosixPath, *, make: bool = False) -> Iterator[int]:
    """Each part is opened from the one before, so no link is followed, whenever it appears."""
    opened: list[int] = []
    try:
        opened.append(os.open(folder, os.O_DIRECTORY))
        for name in path.parts[:-1]:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(name, 0o700, dir_fd=opened[-1])
            opened.append(os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=opened[-1]))
            if make:
                _hand_over(opened[-1])
        yield opened[-1]
    except FileNotFoundError:
        raise Refused(f"There is no {path} in the workspace.") from None
    except OSError as error:
        raise Refused(f"Cannot use {path} ({error.strerror}). Links are not followed.") from None
    finally:
        for descriptor in opened:
            os.close(descriptor)


def _hand_over(file: Path | int) -> None:
    if os.geteuid() == 0:
        os.chown(file, NOBODY, NOBODY)
