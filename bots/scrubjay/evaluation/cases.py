"""The shipped, model-labelled cases. Patterns are regular expressions that ignore case."""

import re
import tomllib
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from importlib.resources import files
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from scrubjay.upkeep.noticing import Noticed
from scrubjay_memory.note import How, Note, Origin, short_id

# Fixed, so that "tomorrow" has one right answer and two runs send the same prompts.
NOW = datetime(2027, 3, 10, 14, 0, tzinfo=UTC)
ASKER, TEAM, PERSONAL = "Ann", "team:local", "user:local:ann"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Known(_Strict):
    """A note that memory holds."""

    text: str
    day: date
    scope: Literal["user", "team"] = "user"
    by: str = ASKER

    def note(self) -> Note:
        origin = Origin(how=How.TOLD, at=datetime.combine(self.day, time(12), UTC), name=self.by)
        scope = TEAM if self.scope == "team" else PERSONAL
        return Note(id=short_id(scope, self.text), scope=scope, text=self.text, origin=origin)


class Conversation(_Strict):
    name: str
    # Each is "Speaker: words".
    said: list[str]
    # A members' channel with learning on. Otherwise it is a direct chat.
    channel: bool = False


class Notice(Conversation):
    group: ClassVar[str] = "notice"
    # The kept notes, with their dates, match all of `needs` and none of `never`.
    needs: list[str]
    never: list[str] = []
    # They are for the team, and not for the speaker alone.
    team: bool = False
    # One answer that passes. The model is never shown it.
    ideal: list[Noticed]


class Leave(Conversation):
    group: ClassVar[str] = "leave"


class Replace(_Strict):
    group: ClassVar[str] = "replace"
    name: str
    new: str
    older: list[str]
    # Positions in `older`, from 1.
    outdated: list[int]


class Answer(_Strict):
    group: ClassVar[str] = "answer"
    name: str
    notes: list[Known] = []
    question: str
    # With none, memory does not hold the answer and the reply has to say so.
    needs: list[str] = []
    # Wrong answers, which a reply may mention only to set them aside.
    rivals: list[str] = []
    ideal: str


Case = Notice | Leave | Replace | Answer


class _File(_Strict):
    background: list[Known]
    notice: list[Notice]
    leave: list[Leave]
    replace: list[Replace]
    answer: list[Answer]


def load() -> tuple[list[Case], list[Known]]:
    """The cases, and the unrelated notes that memory holds for every question."""
    text = (files(__package__) / "cases.toml").read_text("utf-8")
    file = _File.model_validate(tomllib.loads(text))
    return [*file.notice, *file.leave, *file.replace, *file.answer], file.background


def matching(patterns: Iterable[str], text: str) -> list[str]:
    return [pattern for pattern in patterns if re.search(pattern, text, re.IGNORECASE)]
