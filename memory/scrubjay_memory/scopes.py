"""Scope keys. A person is `slack:T1:U1`, `discord:42` or `local:ann`."""

import re
from collections.abc import Iterable
from enum import StrEnum

from scrubjay_memory.errors import Refused


class Kind(StrEnum):
    USER = "user"
    BOT = "bot"
    PROJECT = "project"
    CHANNEL = "channel"
    TEAM = "team"


# Each part also names a folder, so none may start with a dot or hold a slash.
NAME = r"\w[\w.@+-]{0,63}"
_ID = r"[A-Z0-9]{1,32}"
_PERSON = rf"(?:slack:{_ID}:{_ID}|discord:\d+|local:{NAME})"
_FORMS = {
    Kind.USER: (_PERSON, "user:slack:T1:U1, user:discord:42 or user:local:ann"),
    Kind.BOT: (rf"{NAME}:{_PERSON}", "bot:NAME:slack:T1:U1 or bot:NAME:local:ann"),
    Kind.PROJECT: (rf"{NAME}:{_PERSON}", "project:REPO:slack:T1:U1 or project:REPO:local:ann"),
    Kind.CHANNEL: (
        rf"slack:{_ID}:{_ID}|discord:\d+:\d+|local:{NAME}",
        "channel:slack:T1:C1, channel:discord:SERVER:CHANNEL or channel:local:NAME",
    ),
    Kind.TEAM: (
        rf"slack:{_ID}|discord:\d+|local(?::(?!(?i:memory|log)$){NAME})?",
        "team:slack:T1, team:discord:7 or team:local",
    ),
}


def parse(key: str) -> str:
    """The scope that someone typed, in its one stored spelling."""
    kind, _, rest = key.strip().partition(":")
    if kind not in _FORMS:
        raise Refused(
            f"{key!r} is not a scope. A scope starts with user:, bot:, project:, channel: or "
            "team:, as in user:local:ann."
        )
    pattern, examples = _FORMS[Kind(kind)]
    if kind in (Kind.BOT, Kind.PROJECT):
        rest = re.sub(r"^([^:]+):user:", r"\1:", rest)
    if not re.fullmatch(pattern, rest):
        raise Refused(f"{key!r} is not a scope. Write it like {examples}.")
    # Some file systems ignore case, and Ann must not share a folder with ann.
    return f"{kind}:{re.sub(r'local:.*', lambda name: name[0].lower(), rest)}"


def is_scope(key: str) -> bool:
    try:
        return parse(key) == key
    except Refused:
        return False


def kind_of(scope: str) -> Kind:
    return Kind(scope.partition(":")[0])


def user_scope(person: str) -> str:
    return f"user:{person}"


def bot_scope(bot: str, person: str) -> str:
    return f"bot:{bot}:{person}"


def project_scope(project: str, person: str) -> str:
    return f"project:{project}:{person}"


def personal_scopes(bot: str, accounts: Iterable[str]) -> tuple[str, ...]:
    return tuple(scope for one in accounts for scope in (user_scope(one), bot_scope(bot, one)))


def owner_of(scope: str) -> str | None:
    """Whose personal scope this is; None for a shared one."""
    match scope.split(":"):
        case ["user", *person] | ["bot" | "project", _, *person]:
            return ":".join(person)
    return None
