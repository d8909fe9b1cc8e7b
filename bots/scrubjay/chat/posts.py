"""What the bot says."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, TypeAdapter

from scrubjay.chat.events import Place
from scrubjay_memory.note import printable


class Button(BaseModel, frozen=True):
    """A click runs the command as the person who clicked, with no rights beyond theirs."""

    label: str
    command: str
    # If set, the person is first asked for text, under this label, which is added to the command.
    asks: str = ""


class Post(BaseModel, frozen=True):
    place: Place
    # Control characters could otherwise drive a terminal, or reorder a card.
    text: Annotated[str, BeforeValidator(printable)]
    # Only a model's reply is Markdown. The rest is shown letter for letter, notes included.
    markdown: bool = False
    buttons: tuple[Button, ...] = ()
    link: str = ""
    # In a group, the one user who may see it, and the platform's handle for that if there is one.
    only_for: str = ""
    reply_to: str = ""
    # The id of the message that this one overwrites.
    replaces: str = ""
    # More of this reply is coming.
    partial: bool = False
    # The proposal that this is a card for.
    card: str = ""

    def but(self, **fields: Any) -> "Post":
        return self.model_copy(update=fields)


POSTS = TypeAdapter(list[Post])


def quoted(text: str) -> str:
    """Set apart, so that a note's own lines cannot pass for the bot's."""
    return "\n".join(f"│ {line}" for line in text.splitlines())
