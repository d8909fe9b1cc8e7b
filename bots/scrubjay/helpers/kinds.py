"""The kinds of helper that a bot has on this machine."""

import shutil
import tomllib
from functools import cache
from importlib.resources import files

from scrubjay.settings import HelperSettings, Settings
from scrubjay.workspace.availability import available

# The bot's group of tools that each of these goes with.
_GOES_WITH = {"browser": "web", "video": "shell"}


async def usable_kinds(settings: Settings, bot: str) -> dict[str, HelperSettings]:
    """Bubblewrap can be installed and yet be forbidden to run."""
    kinds = _shipped(tuple(settings.bot(bot).tools)) | settings.helpers
    return {
        name: kind
        for name, kind in kinds.items()
        if all(map(installed, kind.needs))
        and ("bwrap" not in kind.needs or await available(settings))
    }


@cache
def installed(programs: str) -> bool:
    return any(map(shutil.which, programs.split("|")))


@cache
def _shipped(allowed: tuple[str, ...]) -> dict[str, HelperSettings]:
    """Without the tools that the operator has taken from the bot."""
    kinds = {}
    for name, kind in tomllib.loads((files(__package__) / "kinds.toml").read_text()).items():
        tools = [group for group in kind["tools"] if _GOES_WITH.get(group, group) in allowed]
        if "shell" in allowed or "bwrap" not in kind.get("needs", ()):
            kinds[name] = HelperSettings.model_validate(kind | {"tools": tools})
    return {name: kind for name, kind in kinds.items() if kind.tools or not kind.needs}
