"""Names a repository so that its clones and worktrees agree."""

import re
import subprocess
from pathlib import Path

from scrubjay_memory.errors import Refused
from scrubjay_memory.note import short_id
from scrubjay_memory.scopes import NAME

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


def of_folder(folder: Path) -> str:
    """By its remote, or with none by its first commit. Outside a repository there is no project."""
    if not (common := _git(folder, "rev-parse", "--git-common-dir")):
        return ""
    repository = (folder / common).resolve()
    for _ in range(_MOST_HOPS):  # a clone of a clone on this machine
        remote = _git(repository, "config", "--get", "remote.origin.url").removeprefix("file://")
        if remote and not remote.startswith(("/", ".")):
            return named(remote)
        if not remote or not _git(repository.parent / remote, "rev-parse", "--git-dir"):
            break
        repository = repository.parent / remote
    first = _git(repository, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return _name("repo", first or str(repository.resolve()))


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
