"""What the bot says."""

from itertools import count
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from scrubjay.chat.events import Place
from scrubjay_memory.note import printable
from scrubjay_memory.value import Value


class Button(Value, frozen=True):
    """A click runs the command as the person who clicked, with no rights beyond theirs."""

    label: str
    command: str
    # If set, the person is first asked for text, under this label, which is added to the command.
    asks: str = ""


class Section(BaseModel, frozen=True):
    text: str
    buttons: tuple[Button, ...] = ()
    # One of a list, as opposed to a heading.
    item: bool = False


class Upload(BaseModel, frozen=True):
    name: str
    content: bytes = Field(repr=False)
    # Where it lies on the worker's machine.
    path: str


class Post(Value, frozen=True):
    place: Place
    # Control characters could otherwise drive a terminal, or reorder a card.
    text: Annotated[str, BeforeValidator(printable)]
    # Only a model's reply is Markdown. The rest is shown letter for letter, notes included.
    markdown: bool = False
    buttons: tuple[Button, ...] = ()
    link: str = ""
    sections: tuple[Section, ...] = ()
    # In a group, the one user who may see it, and the platform's handle for that if there is one.
    only_for: str = ""
    reply_to: str = ""
    # The id of the message that this one overwrites.
    replaces: str = ""
    # More of this reply is coming.
    partial: bool = False
    # The proposal that this is a card for.
    card: str = ""
    # A file to attach. It is never stored, so such a post cannot be a step's result.
    upload: Upload | None = Field(default=None, exclude=True)

    def flattened(self) -> "Post":
        """For where buttons can only stand at the end: numbers tie them to their items."""
        lines, buttons, numbers = [self.text], list(self.buttons), count(1)
        for section in self.sections:
            number = next(numbers) if section.item else ""
            lines.append(f"{number}) {section.text}" if number else section.text)
            buttons += [b.but(label=f"{b.label} {number}".strip()) for b in section.buttons]
        return self.but(text="\n".join(lines), buttons=tuple(buttons), sections=())


POSTS = TypeAdapter(list[Post])


def quoted(text: str) -> str:
    """Set apart, so that a note's own lines cannot pass for the bot's."""
    return "\n".join(f"│ {line}" for line in text.splitlines())
