"""Follows edits and deletions on the platform."""

from scrubjay.changes import cards
from scrubjay.chat.events import Event, Kind, now
from scrubjay.chat.posts import POSTS, Post
from scrubjay.turn.reading import part_ids
from scrubjay.turn.scene import Scene
from scrubjay.turn.shelves import discard_turns
from scrubjay_memory.review import Decision, State
from scrubjay_memory.scopes import user_scope


async def correct(scene: Scene, event: Event) -> None:
    place, history = event.place, scene.memory.history
    user = await scene.platform.partner(place) if place.direct else event.user
    scope = user_scope(place.account(user)) if place.direct else place.channel_scope
    if event.kind == Kind.EDITED:
        await history.edit(scope, event.about, await scene.with_names(event.text))
        return
    await history.retract(scope, [event.about, *part_ids(event.about)])
    await discard_turns(
        scene.app.store, lambda events: all(e.id == event.about for e in events), place.conversation
    )

    async def withdraw() -> list[Post]:
        review, ref, posts = scene.memory.review, f"{scope}/{event.about}", []
        lists = [
            place.account(user),
            *((await scene.person(user)).teams if place.direct else [scene.team]),
        ]
        for proposal in [p for name in lists for p in await review.waiting(name)]:
            if any(ref in note.origin.messages for note in proposal.change.added):
                decision = Decision(id=event.id, by="", name="deleting its message", at=now())
                await review.close(proposal, State.WITHDRAWN, decision)
                await review.blank_out(proposal.id)
                withdrawn = "A proposal was withdrawn, because its message was deleted."
                updates = await cards.updated_cards(scene.app, proposal)
                posts += [card.but(text=withdrawn, buttons=(), link="") for card in updates]
        return posts

    name = f"deleted:{event.id}"
    await scene.say(name, await scene.turn.step(name, POSTS, withdraw))
