"""Reads notes from Markdown, a pasted list or JSON Lines, and messages from JSON Lines."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

from dateutil import parser
from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from scrubjay_memory.errors import Refused
from scrubjay_memory.files.outline import items_in
from scrubjay_memory.history import Message
from scrubjay_memory.note import LONGEST_TOPIC, How, Note, Origin, clean, new_id, printable

Row = TypeVar("Row", bound=BaseModel)
# Fences and comments, which come along when JSON is pasted from a chat.
_AROUND_JSON = re.compile(r"^(?:```|//|#).*", re.MULTILINE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}}"
)
_LEADING = re.compile(
    rf"(?:[\[(]({_DAY}|unknown)[\])][.:]?(?: [-–—])?|({_DAY})(?:[.:]| [-–—]))\s+(?=\S)",
    re.IGNORECASE,
)
_TRAILING = re.compile(rf" [\[(](?:saved |added )?({_DAY})[\])]\.?$", re.IGNORECASE)
_NOISE = re.compile(r"^Value error, |(?<= at )line 1 (?=column)")
_HEADING_DAY = re.compile(rf"\s*({_DAY})\s*", re.IGNORECASE)


def read_date(value: Any) -> Any:
    """A time as people write it. Without a zone it is UTC."""
    if not isinstance(value, str) or re.fullmatch(r"\d{9,}(?:\.\d+)?", value):
        return value  # pydantic reads Unix times
    try:
        found = datetime.fromisoformat(value)
    except ValueError:
        if not re.match(rf"(?:[a-z]+,? )?(?:{_DAY})", value.strip(), re.IGNORECASE):
            raise ValueError(f"{value[:40]!r} is not a date. Write it like 2027-01-31") from None
        found = parser.parse(value)
        if not re.match(r"\d{4}", value) and parser.parse(value, dayfirst=True) != found:
            raise ValueError(
                f"{value} could be either of two days. Write it like 2027-01-31"
            ) from None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


When = Annotated[datetime, BeforeValidator(read_date)]


class _NoteRow(BaseModel):
    text: str = Field(validation_alias=AliasChoices("text", "memory", "content"))
    at: When | None = Field(None, validation_alias=AliasChoices("at", "date", "created_at"))
    origin: Origin | None = None
    model_config = ConfigDict(extra="allow")


class _MessageRow(BaseModel):
    id: str = Field(min_length=1, max_length=200)
    speaker: str
    text: str = Field(max_length=LONGEST_TOPIC)
    at: When
    thread: str | None = None
    model_config = ConfigDict(coerce_numbers_to_str=True)


def read_notes(text: str, scope: str, now: datetime) -> list[Note]:
    """All of the file, or a refusal that names the line."""
    if "\0" in text:
        raise Refused("it is not UTF-8 text. Save it as UTF-8.")
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
    is_json = re.match(r"\s*(?:\[\s*)?\{\s*\"|\s*\[\s*\]\s*$", _AROUND_JSON.sub("", text))
    rows = list(_json_rows(text, _NoteRow) if is_json else _markdown_rows(text))
    notes = []
    for position, (line, row) in enumerate(rows):
        # Of two notes with one date, the later in the file is the newer.
        at = (row.at or now - timedelta(microseconds=len(rows))) + timedelta(microseconds=position)
        extras = row.model_extra or {}
        # Only an export's further fields are ours; another tool's may mean something else.
        kept = {key: extras[key] for key in Note.model_fields if row.origin and key in extras}
        kept.pop("covers", None)
        origin = row.origin or Origin(how=How.IMPORTED, at=at)
        try:
            own = {
                "id": new_id(),
                "scope": scope,
                "text": clean(row.text, keep_lines=bool(kept.get("topic"))),
                "origin": origin,
            }
            note = Note.model_validate(kept | own)
        except (Refused, ValidationError) as error:
            raise _at_line(line, error) from None
        notes.append(note if kept.get("scope") == scope else note.moved_to(scope))
    return notes


def read_messages(text: str) -> list[Message]:
    messages: dict[str, Message] = {}
    for line, row in _json_rows(text, _MessageRow):
        speaker = " ".join(printable(row.speaker).split())
        message = Message(
            id=row.id, speaker=speaker, text=row.text, at=row.at, thread=row.thread or ""
        )
        if messages.setdefault(row.id, message) != message:
            raise Refused(f"line {line}: an earlier message has the id {row.id} too.")
    return list(messages.values())


def split_date(text: str) -> tuple[datetime | None, str]:
    """Takes off the date that a list puts before or after an item."""
    found = _LEADING.match(text) or _TRAILING.search(text[-60:])
    if not found:
        return None, text
    day = next(filter(None, found.groups()))
    rest = text[found.end() :] if found.re is _LEADING else text.removesuffix(found[0])
    return None if day.lower() == "unknown" else read_date(day), rest


def _markdown_rows(text: str) -> Iterator[tuple[int, _NoteRow]]:
    for item in items_in(text):
        try:
            at, words = split_date(item.text)
            if at is None and (day := _HEADING_DAY.fullmatch(item.heading)):
                at = read_date(day[1])
        except ValueError as error:
            raise Refused(f"line {item.line}: {error}.") from None
        yield item.line, _NoteRow(text=words, at=at)


def _json_rows(text: str, shape: type[Row]) -> Iterator[tuple[int, Row]]:
    text = _AROUND_JSON.sub("", text)
    if text.lstrip().startswith("["):
        try:
            yield from enumerate(TypeAdapter(list[shape]).validate_json(text), 1)  # type: ignore[valid-type]
        except ValidationError as error:
            raise _at_line(None, error) from None
        return
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if line.strip():
                yield number, shape.model_validate_json(line)
        except ValidationError as error:
            raise _at_line(number, error) from None


def _at_line(line: int | None, error: Exception) -> Refused:
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = " ".join(f"item {p + 1}," if isinstance(p, int) else p for p in first["loc"])
        cause = f"{where}{where and ': '}{_NOISE.sub('', first['msg'])}."
    return Refused(f"line {line}: {cause}" if line else cause)
