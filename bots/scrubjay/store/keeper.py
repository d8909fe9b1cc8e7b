"""Runs the embedded server, restarting it if it dies, until no command uses the home.

Started as `keeper.py USERS_LOCK ALIVE_FD SERVER...`. It imports only the standard library, so
that it starts at once and stays small.
"""

import fcntl
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path


def keep(users: Path, alive: int, command: list[str]) -> None:
    done = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: done.set())

    def start() -> subprocess.Popen[bytes]:
        # The server shares the lock, so a second one cannot start even if the keeper is killed.
        return subprocess.Popen(command, pass_fds=[alive])

    def wait_for_users_to_leave() -> None:
        # Never unlocked: a newcomer waits until this server has let go of its files.
        fcntl.flock(os.open(users, os.O_RDWR), fcntl.LOCK_EX)
        done.set()

    server = start()
    threading.Thread(target=wait_for_users_to_leave, daemon=True).start()
    while not done.wait(0.2):
        if (status := server.poll()) is not None:
            if status > 0:  # it refused to run, and would do so again
                return
            time.sleep(0.1)
            server = start()
    server.terminate()
    server.wait()


if __name__ == "__main__":
    keep(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
