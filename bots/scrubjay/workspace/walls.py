"""What a command can see and use, as bubblewrap's arguments."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from scrubjay.settings import Settings
from scrubjay.workspace.folder import INSIDE, MB, NOBODY

PROCESSES = 256  # threads count too
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts"),
)
_FOR_THE_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
# Scrubjay may be started from one of these, and programs cannot do without them.
_NEEDED = {Path(top, sub) for top in ("/usr", "/usr/local") for sub in ("", "bin", "lib", "share")}
# The folder is first mounted where the user nobody can reach it, in a namespace of its own.
_STAGE = "/mnt"
_LEAVE_ROOT = (
    f'mount --bind "$0" {_STAGE} && '
    f'exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups "$@"'
)


@dataclass(frozen=True)
class Walls:
    folder: Path
    seconds: float
    # In bytes: for one process, and for the folder.
    memory: int
    disk: int
    network: bool = False
    read_only: bool = False
    # Covered up if they lie inside a system directory.
    private: Sequence[Path] = ()

    @classmethod
    def around(cls, settings: Settings, scope: str) -> "Walls":
        limits = settings.workspaces
        return cls(
            settings.workspace(scope).absolute(),
            limits.seconds,
            limits.memory_mb * MB,
            limits.disk_mb * MB,
            limits.network,
            private=tuple(_private(settings)),
        )

    def command(self, bwrap: str, program: Sequence[str], report: int, *, full: bool) -> list[str]:
        """bubblewrap names its first process on `report`. In a `full` folder no file can grow."""
        as_root, scratch = os.geteuid() == 0, str(self.memory // 4)
        source = _STAGE if as_root else str(self.folder)
        return [
            *(("unshare", "--mount", "sh", "-c", _LEAVE_ROOT, str(self.folder)) if as_root else ()),
            *(bwrap, "--unshare-all", "--unshare-user", "--disable-userns"),
            *(("--share-net",) if self.network else ()),
            *("--die-with-parent", "--new-session", "--hostname", "workspace"),
            *("--info-fd", str(report)),
            *self._system(),
            *("--proc", "/proc", "--dev", "/dev"),
            *("--size", scratch, "--tmpfs", "/tmp", "--size", scratch, "--tmpfs", "/dev/shm"),
            *("--ro-bind" if self.read_only else "--bind", source, INSIDE, "--chdir", INSIDE),
            # Or they would be memory to fill without a limit.
            *("--remount-ro", "/dev", "--remount-ro", "/"),
            *("--clearenv", "--setenv", "PATH", PATH, "--setenv", "HOME", INSIDE),
            *("--setenv", "LANG", "C.UTF-8"),
            # Set inside, where the kernel counts only this sandbox's processes.
            *("prlimit", f"--nproc={PROCESSES}", f"--data={self.memory}", "--core=0"),
            *(f"--fsize={0 if full else self.disk}", "--nofile=1024", "nice", *program),
        ]

    def _system(self) -> Iterator[str]:
        private = {path.resolve() for path in self.private if os.access(path, os.F_OK)}
        for shown in map(Path, _SYSTEM + (_FOR_THE_NETWORK if self.network else ())):
            real = shown.resolve()
            if shown.is_symlink() and real.is_relative_to("/usr"):
                yield from ("--symlink", str(real), str(shown))
                continue
            yield from ("--ro-bind-try", str(real), str(shown))
            within = {path for path in private if path.is_relative_to(real)}
            for path in sorted(within):
                if within.isdisjoint(path.parents):
                    yield from _cover(path, str(shown / path.relative_to(real)))


def _cover(path: Path, seen_at: str) -> tuple[str, ...]:
    if path.is_dir():
        return ("--tmpfs", seen_at, "--remount-ro", seen_at)
    return ("--ro-bind", "/dev/null", seen_at)


def _private(settings: Settings) -> Iterator[Path]:
    home = settings.home.expanduser()
    # The files are named too, since each may be a link to somewhere else.
    paths = [home, home / ".env", home / "config.toml", Path(".env"), settings.workspace("")]
    paths += [Path.cwd(), Path.home()]
    if sys.prefix != sys.base_prefix:
        paths.append(Path(sys.prefix))
    if (redis := urlsplit(settings.redis_url or "")).scheme == "unix":
        paths.append(Path(unquote(redis.path)))
    return (path for path in paths if path == home or path.resolve() not in _NEEDED)
