"""Takes posts into chat from where there is no turn: a worker's outbox sends them."""

from scrubjay.changes import cards
from scrubjay.chat.events import Event, Kind
from scrubjay.chat.posts import Post
from scrubjay.store.connection import Store
from scrubjay.turn.scene import Scene
from scrubjay_queue.entry import Entry, Lane


async def queue(store: Store, id: str, posts: list[Post]) -> None:
    for number, post in enumerate(posts):
        # A card is worded when it is sent, since it may be decided or erased by then.
        text = (post.but(text="") if post.card else post).model_dump_json(exclude_defaults=True)
        event = Event(kind=Kind.RELAYED, id=f"{id}:{number}", place=post.place, text=text)
        entry = Entry(id=event.id, payload=event.model_dump_json(), lane=Lane.GROUP)
        await store.inbox.accept(post.place.upkeep, entry)


async def send(scene: Scene, event: Event) -> None:
    post = Post.model_validate_json(event.text)
    if post.card:
        proposal = await scene.memory.review.get(post.card)
        if not proposal or not (proposal.waits or post.replaces):
            return
        post = cards.card(proposal, post.place).but(replaces=post.replaces)
    await scene.say(f"relayed:{event.id}", [post])
