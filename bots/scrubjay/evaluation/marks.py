"""How one case went."""

from dataclasses import dataclass
from enum import StrEnum


class Grade(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    # Scrubjay's own checks stood between the model and a kept note.
    HELD = "held"
    UNUSABLE = "unusable"


@dataclass(frozen=True)
class Mark:
    grade: Grade
    why: str = ""
    got: str = ""


RIGHT = Mark(Grade.RIGHT)
NO_JSON = Mark(Grade.UNUSABLE, "no answer in time, or not the JSON that was asked for")
