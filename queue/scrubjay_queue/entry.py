"""What waits in an inbox."""

from enum import StrEnum

from pydantic import BaseModel, TypeAdapter


class Lane(StrEnum):
    DIRECT = "direct"
    GROUP = "group"
    BACKGROUND = "background"


class Entry(BaseModel, frozen=True):
    """A message, click or timer. Entries with the same id are the same entry."""

    id: str
    payload: str
    lane: Lane
    interrupts: bool = False
    # Set by the inbox on the first entry past a limit, so that its turn can say so.
    refused: bool = False


ENTRIES = TypeAdapter(list[Entry])
