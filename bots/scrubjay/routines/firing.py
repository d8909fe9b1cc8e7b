"""What happens when a routine's timer fires."""

from scrubjay.call import Call
from scrubjay.chat.events import Event
from scrubjay.scene import Scene
from scrubjay.store.connection import Store


async def fired(call: Call) -> str | None:
    """The task for the model, or None if there is nothing for it to do."""
    return None


async def ended(scene: Scene, event: Event, *, failed: bool) -> None:
    """The turn that a firing started is over."""


async def erase(store: Store, person: str) -> None:
    """Delete a person's routines."""
