"""Names a repository so that its clones and worktrees agree."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scrubjay_memory.errors import Refused
from scrubjay_memory.memory import Memory
from scrubjay_memory.note import short_id
from scrubjay_memory.scopes import NAME, project_scope

_REMOTE = re.compile(r"(?:\w[\w+]*://)?(?:[^/]*@)?(\w[^/:]*)(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*")
_MOST_HOPS = 5


def named(name_or_remote: str) -> str:
    """The SSH and HTTPS addresses of a remote give the same name, without any password."""
    text = name_or_remote.strip().lower()
    if re.fullmatch(NAME, text):
        return text
    if len(text) > 500 or not (remote := _REMOTE.fullmatch(text)):
        raise Refused("A project is a plain name, a repository's folder or its remote's address.")
    return _name(remote[2].rpartition("/")[2], f"{remote[1]}/{remote[2]}")


async def chosen(memory: Memory, account: str, given: str | None, folder: Path) -> str:
    """A project keeps the name under which it has notes, when it gains a commit or a remote."""
    if given and not given.startswith(("/", ".", "~")):
        return named(given)
    if given and not Path(given).expanduser().is_dir():
        raise Refused(f"There is no folder {given}. Check --project.")
    best, own = "", await memory.scopes_of((await memory.people.identity(account)).accounts)
    for name in names_of(Path(given or folder).expanduser()):
        if any(scope.startswith(project_scope(name, "")) for scope in own):
            return name
        best = best or name
    return best


def names_of(folder: Path) -> Iterator[str]:
    """By its remote, by its first commit, and by its folder. Outside a repository, none."""
    if not (common := _git(folder, "rev-parse", "--git-common-dir")):
        return
    repository = (folder / common).resolve()
    for _ in range(_MOST_HOPS):  # a clone of a clone on this machine
        remote = _git(repository, "config", "--get", "remote.origin.url").removeprefix("file://")
        if remote and not remote.startswith(("/", ".")):
            with suppress(Refused):
                yield named(remote)
            break
        source = repository.parent / remote
        if not (remote and (common := _git(source, "rev-parse", "--git-common-dir"))):
            break
        repository = (source / common).resolve()
    if first := _git(repository, "rev-list", "--max-parents=0", "--first-parent", "HEAD"):
        yield _name("repo", first)
    yield _name(repository.parent.name.lower(), str(repository))


def _name(readable: str, identity: str) -> str:
    return f"{re.sub(r'[^a-z0-9]+', '-', readable).strip('-')[:40] or 'repo'}-{short_id(identity)}"


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
