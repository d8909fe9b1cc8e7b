"""Which messages in a group the bot answers, which it only stores, and which it drops."""

from scrubjay.chat.events import Event, Kind
from scrubjay.store.connection import Store
from scrubjay_memory.database import text
from scrubjay_memory.switches import Switch

_FOLLOW_FOR = 30 * 24 * 3600
_SEVERAL = "*"


async def attention(store: Store, event: Event) -> Kind | None:
    """In a thread that it was called into, the bot answers until a second person speaks."""
    place, called = event.place, event.kind == Kind.MESSAGE
    if event.kind == Kind.EDITED:  # the new words are let in only if the old ones were
        waiting = not await store.inbox.is_idle(place.conversation)
        stored = waiting or await store.memory.history.stored(place.channel_scope, [event.about])
        return Kind.EDITED if stored else None
    key = store.key("following", place.conversation)
    partner, _, since = text(await store.redis.get(key) if place.thread else "").partition(" ")
    followed = bool(partner) and event.at.timestamp() >= float(since)
    if place.thread and not event.from_bot and (followed or (called and not partner)):
        alone = partner in ("", event.user)
        value = f"{event.user if alone else _SEVERAL} {float(since or event.at.timestamp())}"
        await store.redis.set(key, value, ex=_FOLLOW_FOR)
        to_someone_else = event.text.startswith("<@")
        called |= alone and not to_someone_else
    if called:
        return Kind.MESSAGE
    learning, kept_out = await store.memory.switches.read(
        (Switch.LEARNING, place.channel_scope), (Switch.KEPT_OUT, place.channel_scope)
    )
    return Kind.OVERHEARD if (followed or learning) and not kept_out else None
