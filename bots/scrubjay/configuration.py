"""Reads the settings: flags, then the environment and `.env`, then `config.toml` in the home."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from scrubjay.errors import Problem
from scrubjay.settings import DEFAULT_BOT, Section, Settings, Site

_PREFIX = "SCRUBJAY_"
CREDENTIALS = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "DISCORD_TOKEN")
Key = tuple[str, ...]


def find_home(env_here: bool = True) -> Path:
    """Also loads both `.env` files into the environment, where providers look for their keys."""
    if env_here:
        _load_env(Path(".env"))
    home = Path(os.environ.get("SCRUBJAY_HOME") or "~/.scrubjay").expanduser().absolute()
    _load_env(home / ".env")
    return home


def load_settings(bot: str = DEFAULT_BOT, env_here: bool = True, **flags: Any) -> Settings:
    """A `model` flag also goes before the model that the settings give that bot."""
    home = find_home(env_here)
    values = _read_toml(home / "config.toml")
    if "home" in values:
        raise Problem(f"{home / 'config.toml'} cannot move the home. Set SCRUBJAY_HOME instead.")
    variables = _variables()
    for key, name in variables.items():
        table = values
        for part in key[:-1]:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise Problem(f"{name} cannot be set, because {part} is not a table of settings.")
        table[key[-1]] = os.environ[name]
    values |= {name: value for name, value in flags.items() if value is not None}
    try:
        settings = Settings.model_validate(values | {"home": home})
    except ValidationError as invalid:
        raise Problem(_explain(invalid.errors()[0], variables, home)) from None
    if bot != DEFAULT_BOT and bot not in settings.bots:
        known = ", ".join(dict.fromkeys([DEFAULT_BOT, *settings.bots]))
        raise Problem(f"The settings have no bot called {bot}. Choose from: {known}.")
    if flags.get("model") and settings.bot(bot).model:
        settings.bots[bot] = settings.bots[bot].model_copy(update={"model": flags["model"]})
    return settings


def _variables() -> dict[Key, str]:
    names: dict[Key, str] = {("bots", DEFAULT_BOT, name.lower()): name for name in CREDENTIALS}
    for name in os.environ:
        if name.startswith(_PREFIX):
            names[tuple(name.removeprefix(_PREFIX).lower().split("__"))] = name
    return {key: name for key, name in names.items() if os.environ.get(name, "").strip()}


def _load_env(path: Path) -> None:
    try:
        load_dotenv(path, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise Problem(f"{path} is not valid TOML: {error}.") from None


def _explain(error: ErrorDetails, variables: dict[Key, str], home: Path) -> str:
    key = tuple(part for part in error["loc"] if isinstance(part, str) and part != "[key]")
    name = next(
        (name for start, name in variables.items() if start[: len(key)] == key),
        f"{'.'.join(key)} in {home / 'config.toml'}",
    )
    if error["type"] != "extra_forbidden":
        return f"{name} is wrong: {error['msg'].removeprefix('Value error, ')}."
    sections = (*Section.__subclasses__(), *Site.__subclasses__())
    known = {field for section in sections for field in section.model_fields}
    if key[-1] in known:
        return f"{name} is in the wrong section. docs/settings.md shows where it goes."
    guess = get_close_matches(key[-1], known, n=1)
    return f"{name} is not a setting." + (f" Did you mean {guess[0]}?" if guess else "")
