"""Whether this worker can give people a sandbox. Where it cannot, the log says why, once."""

import logging
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, urlsplit

from scrubjay.settings import Settings
from scrubjay.workspace import sandbox
from scrubjay.workspace.folder import MB
from scrubjay.workspace.walls import PATH, Walls
from scrubjay_memory.errors import Refused

log = logging.getLogger(__name__)
_tried: str | None = None


async def available(settings: Settings) -> bool:
    if reason := await fault(settings):
        _tell(reason)
    return not reason


async def fault(settings: Settings) -> str:
    """Empty if all is well."""
    global _tried
    if settings.workspaces.network and _is_open(settings.redis_url):
        return "with workspaces.network it could reach Redis. Give Redis a password."
    if _tried is None:
        _tried = await _try_it()
    return _tried


@cache
def has(program: str) -> bool:
    """Whether it is installed where the sandbox looks."""
    return bool(shutil.which(program, path=PATH))


def _is_open(redis_url: str | None) -> bool:
    url = urlsplit(redis_url or "unix:")
    return url.scheme != "unix" and not (url.password or "password" in parse_qs(url.query))


async def _try_it() -> str:
    """An installed bubblewrap may be too old, or be forbidden to make namespaces."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed."
    with TemporaryDirectory() as scratch:
        try:
            outcome = await sandbox.run(
                Walls(Path(scratch, "trial"), 30, 256 * MB, MB), ["bash", "-c", ":"]
            )
        except Refused as refusal:
            return str(refusal)
    said = outcome.stopped or outcome.output.decode(errors="replace").strip()
    return "" if outcome.status == 0 else f"The sandbox did not start: {said}"


@cache
def _tell(reason: str) -> None:
    log.warning("There is no shell: %s", reason)
