"""What happens when a routine's timer fires."""

from pydantic import TypeAdapter

from scrubjay.chat.events import Event, now
from scrubjay.chat.posts import Post, quoted
from scrubjay.routines import roster
from scrubjay.routines.routine import FAILURES, Routine
from scrubjay.store.connection import Store
from scrubjay.turn.call import Call
from scrubjay.turn.scene import Scene
from scrubjay_memory.history import Message

_ROUTINE: TypeAdapter[Routine | None] = TypeAdapter(Routine | None)


async def fired(call: Call) -> str | None:
    """The task for the model, or None if there is nothing for it to do."""
    scene, event, owner = call.scene, call.event, call.person.key

    async def begin() -> Routine | None:
        routine = await roster.change(
            scene.app.store,
            owner,
            event.about,
            lambda r: r.fired(event.id, now(), call.person.zone),
        )
        return routine if routine and routine.begun == event.id else None

    routine = await scene.turn.step(f"fired:{event.id}", _ROUTINE, begin)
    if routine is None:
        return None
    # Not saved: a turn that was parked for a day must not run on yesterday's rights.
    if obstacle := await _obstacle(call):
        await _bar(call, routine, obstacle)
        return None
    if routine.is_task:
        return routine.text
    # Counted here, so that a task which fails in the same turn is not held against it.
    await ended(scene, event, failed=not await _remind(call, routine))
    return None


async def ended(scene: Scene, event: Event, *, failed: bool) -> None:
    """The turn that a firing started is over."""

    def outcome(routine: Routine) -> Routine | None:
        # A turn can fail before `fired` is reached, and the next timer must still be set.
        return routine.fired(event.id, now()).ended(event.id, now(), failed=failed)

    async def count() -> Routine | None:
        owner = event.place.account(event.user)
        return await roster.change(scene.app.store, owner, event.about, outcome)

    routine = await scene.turn.step(f"ended:{event.id}", _ROUTINE, count)
    if routine and routine.counted == event.id and routine.failures >= FAILURES:
        await scene.say(f"paused:{event.id}", [_paused(routine, f"it failed {FAILURES} times")])


async def erase(store: Store, person: str) -> None:
    """Delete a person's routines."""
    for routine in await roster.owned_by(store, person):
        await roster.delete(store, person, routine.id)


async def _obstacle(call: Call) -> str | None:
    scene, person = call.scene, call.person
    if not (person.admitted and person.may_automate):
        return "you may no longer have routines here"
    if "routines" not in scene.settings.bot(scene.place.bot).tools:
        return "routines are switched off"
    if call.audience.kept_out:
        return "a manager has asked me to stay out of its channel"
    in_private_channel = call.audience.private and not scene.place.direct
    if in_private_channel and not await scene.platform.can_read(scene.place, person.user):
        return "you are no longer in its channel"
    return None


async def _bar(call: Call, routine: Routine, obstacle: str) -> None:
    scene, firing = call.scene, call.event.id

    def stop(routine: Routine) -> Routine:
        # It did not run, so the end of this turn must not count a one-off as done.
        return routine.stopped().but(counted=firing)

    await scene.turn.step(
        f"barred:{firing}",
        _ROUTINE,
        lambda: roster.change(scene.app.store, routine.owner, routine.id, stop),
    )
    if call.person.admitted:
        await scene.say(f"barred:{firing}", [_paused(routine, obstacle)])


async def _remind(call: Call, routine: Routine) -> bool:
    """False if the platform refused it."""
    scene, place = call.scene, routine.place
    opening = "Reminder:" if place.direct else f"Reminder from {call.person.name}:"
    post = call.publicly(f"{opening}\n{quoted(routine.text)}")
    (sent,) = await scene.say(f"remind:{call.event.id}", [post])
    if sent:  # so that "again in an hour" makes sense to the model
        message = Message(
            id=place.message_id(sent),
            speaker=place.bot.capitalize(),
            text=post.text,
            at=now(),
            thread=place.conversation,
            author=routine.owner,
            from_bot=True,
            unlisted=True,
        )
        await scene.memory.history.record(call.audience.history, [message])
    return bool(sent)


def _paused(routine: Routine, reason: str) -> Post:
    return Post(
        place=routine.place,
        text=f"I paused this routine, because {reason}:\n{quoted(routine.gist)}",
        buttons=(routine.button("Resume"), routine.button("Delete")),
        only_for="" if routine.place.direct else routine.user,
    )
