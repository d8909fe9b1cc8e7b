"""A note, and where it came from."""

import hashlib
import re
import unicodedata
from base64 import b32encode
from datetime import date, datetime
from enum import StrEnum
from textwrap import shorten
from typing import Annotated
from uuid import uuid4
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AwareDatetime, Field

from scrubjay_memory.errors import Refused
from scrubjay_memory.secrets import blank
from scrubjay_memory.value import Value

LONGEST_LINE = 500
LONGEST_TOPIC = 50_000
_CONTROL = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, OSError):
        raise ValueError(f"{name!r} is not a time zone") from None


class How(StrEnum):
    TOLD = "told"
    NOTICED = "noticed"
    TYPED = "typed in a file"
    IMPORTED = "imported"


class Origin(Value, frozen=True):
    how: How
    at: AwareDatetime
    author: str = ""
    name: str = ""
    bot: str = ""
    # The coding agent or the console through which it was written.
    client: str = ""
    # The channel whose members saw it said; empty when it was said in private.
    seen_in: str = ""
    link: str = ""
    # References to the messages that said it, which leave history if the note is forgotten.
    messages: tuple[str, ...] = ()


class Note(Value, frozen=True):
    id: str
    scope: str
    text: str
    origin: Origin
    # Set for a dated event; a lasting fact has none.
    on: date | None = None
    yearly: bool = False
    ends: date | None = None
    zone: Annotated[str, AfterValidator(known_zone)] = "UTC"
    pinned: bool = False
    about_me: bool = False
    # Makes it a topic whatever its length, and names its file.
    topic: Annotated[str, Field(pattern=r"^([^./\\\x00][^/\\\x00]{0,200})?$")] = ""
    # For a summary: the id and fingerprint of each note that it stands for, and what made it.
    covers: tuple[tuple[str, str], ...] = ()
    made_by: str = ""

    @property
    def ref(self) -> str:
        return f"{self.scope}/{self.id}"

    @property
    def is_topic(self) -> bool:
        return len(self.text) > LONGEST_LINE or bool(self.topic)

    @property
    def line(self) -> str:
        """The text, or for a topic its opening."""
        if not self.is_topic:
            return self.text
        opening = self.text.partition("\n")[0].lstrip("# ")
        return shorten(opening[:200], 80, placeholder="").strip() or opening[:80]

    @property
    def stays_put(self) -> bool:
        return self.pinned or self.about_me or self.origin.how == How.TYPED

    def expired(self, now: datetime) -> bool:
        if self.ends is None or self.yearly:
            return False
        return now.astimezone(ZoneInfo(self.zone)).date() > self.ends

    def moved_to(self, scope: str) -> "Note":
        """A copy for other readers, without what points at where it was first said."""
        origin = self.origin.but(seen_in="", link="", messages=())
        return self.but(id=new_id(), scope=scope, origin=origin, covers=())


def short_id(*seeds: str) -> str:
    """The same seeds give the same id, so a step that runs twice writes once."""
    digest = hashlib.blake2b("\0".join(seeds).encode(), digest_size=10).digest()
    return b32encode(digest).decode()[:10].lower()


def new_id() -> str:
    return short_id(uuid4().hex)


def printable(text: str) -> str:
    """Without the characters that would let text pose as something else on a screen."""
    return _CONTROL.sub("", text.replace("\r\n", "\n"))


def clean(text: str, *, keep_lines: bool = False) -> str:
    """Text as a note stores it: no secrets, and on one line unless it is a topic."""
    if len(text) > LONGEST_TOPIC:
        raise Refused(
            f"A note holds {LONGEST_TOPIC:,} characters, and this has {len(text):,}. Split it."
        )
    text = blank(unicodedata.normalize("NFC", printable(text))).strip()
    if not text:
        raise Refused("A note needs some text.")
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_LINE and not keep_lines else text


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a closing full stop."""
    return short_id(" ".join(text.casefold().split()).rstrip(".!。"))
