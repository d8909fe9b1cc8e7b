"""The limits that the kernel cannot hold for us: those on a sandbox's totals."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scrubjay.workspace import folder
from scrubjay.workspace.folder import MB
from scrubjay.workspace.walls import Walls

_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB", re.MULTILINE)


def excess(walls: Walls, namespace: int, size_before: int) -> str:
    """The limit that the sandbox has passed, if any. A full folder may still be cleared out."""
    processes = list(_members(namespace))
    if sum(map(_memory, processes)) > 2 * walls.memory:
        return f"its processes together used over {2 * walls.memory // MB:,} MB of memory"
    nameless = {inode: size for process in processes for inode, size in _deleted_files(process)}
    if folder.size(walls.folder) + sum(nameless.values()) > max(walls.disk, size_before):
        return f"the workspace grew past {walls.disk // MB:,} MB"
    return ""


def _members(namespace: int) -> Iterator[Path]:
    for process in Path("/proc").iterdir():
        with suppress(OSError):
            if process.name.isdigit() and (process / "ns/pid").stat().st_ino == namespace:
                yield process


def _memory(process: Path) -> int:
    with suppress(OSError):
        return 1024 * sum(map(int, _RESIDENT.findall((process / "status").read_bytes())))
    return 0


def _deleted_files(process: Path) -> Iterator[tuple[int, int]]:
    """They take up space for as long as they are open."""
    with suppress(OSError), os.scandir(process / "fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                if not (found := descriptor.stat()).st_nlink:
                    yield found.st_ino, found.st_blocks * 512
