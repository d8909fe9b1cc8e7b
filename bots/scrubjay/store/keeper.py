"""Runs the embedded server, restarting it if it dies, until no command uses the home.

The server exits if a write fails. So while its disk is nearly full it gets a `maxmemory` of one
byte, and like any full Redis it refuses new data but still reads and deletes.

Started as `keeper.py USERS_LOCK ALIVE_FD SERVER...`. It imports only the standard library, so
that it starts at once and stays small.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

# Enough for the turns under way to end.
_LEAST_FREE = 16 << 20
# Held back, so that there is room to delete even if something else takes the last byte.
_RESERVE = 1 << 20


def keep(users: Path, alive: int, command: list[str]) -> None:
    # Not an Event: a signal handler that sets one deadlocks if it interrupts the wait for it.
    done, folder = SimpleQueue[None](), users.parent
    signal.signal(signal.SIGTERM, lambda *_: done.put(None))

    def start() -> subprocess.Popen[bytes]:
        # The server shares the lock, so a second one cannot start even if the keeper is killed.
        return subprocess.Popen([*command, "--maxmemory", str(int(full))], pass_fds=[alive])

    def wait_for_users_to_leave() -> None:
        # Never unlocked: a newcomer waits until this server has let go of its files.
        fcntl.flock(os.open(users, os.O_RDWR), fcntl.LOCK_EX)
        done.put(None)

    full = _check_disk(folder, was_full=False)
    os.ftruncate(alive, 0)
    os.write(alive, str(os.getpid()).encode())
    server, told, has_run = start(), None, False
    threading.Thread(target=wait_for_users_to_leave, daemon=True).start()
    while not _comes_soon(done):
        full = _check_disk(folder, full)
        if (status := server.poll()) is not None:
            if status > 0 and not has_run:  # it refused to run, and would do so again
                return
            time.sleep(1 if status > 0 else 0.1)
            server, told = start(), None
        elif told != full and _tell(folder, full):
            told, has_run = full, True
    server.terminate()
    server.wait()


def _comes_soon(news: SimpleQueue[None]) -> bool:
    with suppress(Empty):
        news.get(timeout=0.2)
        return True
    return False


def _check_disk(folder: Path, was_full: bool) -> bool:
    """Whether it is nearly full. The reserve is given up if so, and otherwise set aside."""
    reserve, full = folder / "reserve", was_full
    with suppress(OSError):
        disk = os.statvfs(folder)
        # It takes more to end than to begin, so that the reserve itself does not tip it.
        full = disk.f_bavail * disk.f_frsize < _LEAST_FREE + 2 * _RESERVE * was_full
        if full:
            reserve.unlink(missing_ok=True)
        elif not reserve.exists():
            reserve.write_bytes(os.urandom(_RESERVE))  # zeros might be compressed away
    return full


def _tell(folder: Path, full: bool) -> bool:
    """False unless the server has loaded its data and taken the setting."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as server:
        server.settimeout(1)
        server.connect(str((folder / "redis.sock").resolve()))
        server.sendall(b"CONFIG SET maxmemory %d\r\nPING\r\n" % full)
        with server.makefile("rb") as replies:
            return replies.readline() + replies.readline() == b"+OK\r\n+PONG\r\n"
    return False


if __name__ == "__main__":
    keep(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
