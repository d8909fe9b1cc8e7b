"""`routines`: list, pause, resume and delete one's own."""

from pydantic import TypeAdapter

from scrubjay.chat.events import now
from scrubjay.chat.posts import Button, Post, Section, quoted
from scrubjay.routines import roster
from scrubjay.routines.routine import Routine
from scrubjay.turn.call import Call

# Two buttons each, and Discord allows a message 25.
_A_PAGE = 10
_ROUTINE: TypeAdapter[Routine | None] = TypeAdapter(Routine | None)


async def routines(call: Call, words: str) -> list[Post]:
    match words.lower().split():
        case [] | ["list"]:
            return [await _listing(call, 1)]
        case ["page", number] if number.isdecimal() and len(number) < 4:
            return [await _listing(call, int(number))]
        case ["pause" | "resume" | "delete" as verb, id]:
            return [await _act(call, verb, id)]
    usage = f"{call.command('routines')} lists yours. Add pause ID, resume ID or delete ID."
    return [call.privately(usage)]


async def _listing(call: Call, page: int) -> Post:
    own = await roster.owned_by(call.scene.app.store, call.person.key)
    if not own:
        hint = ' Ask for one, as in "every weekday at 9, remind me to check the build".'
        return call.privately("You have no routines." + hint * call.person.may_automate)
    pages = (len(own) - 1) // _A_PAGE + 1
    page = min(max(page, 1), pages)
    more = [Button(label="More", command=f"routines page {page + 1}")] if page < pages else []
    heading = f"Your routines, page {page} of {pages}:" if pages > 1 else "Your routines:"
    sections = tuple(
        Section(text=f"{r.gist} ({r.id})\n{_state(r)}", buttons=_buttons(r), item=True)
        for r in own[(page - 1) * _A_PAGE : page * _A_PAGE]
    )
    return call.privately(heading, *more).but(sections=sections)


async def _act(call: Call, verb: str, id: str) -> Post:
    store, person = call.scene.app.store, call.person

    async def look_up() -> Routine | None:
        return next((r for r in await roster.owned_by(store, person.key) if r.id == id), None)

    def resume(routine: Routine) -> Routine:
        zone = person.zone or routine.schedule.zone
        return routine.moved_to(zone, now(), call.id).resumed(now(), call.id)

    routine = await call.settle(_ROUTINE, look_up)
    if routine and verb == "delete":
        await roster.delete(store, person.key, id)
        return call.privately(f"Deleted:\n{quoted(routine.gist)}")
    if verb == "resume" and not person.may_automate:
        return call.privately("You may not have routines here. Ask whoever runs Scrubjay.")
    how = resume if verb == "resume" else Routine.stopped
    if routine and (changed := await roster.change(store, person.key, id, how)):
        return call.privately(f"{_state(changed)}:\n{quoted(changed.gist)}", *_buttons(changed))
    return call.privately(f"You have no such routine. {call.command('routines')} lists yours.")


def _state(routine: Routine) -> str:
    return "Paused. " * routine.paused + routine.schedule.describe(routine.due)


def _buttons(routine: Routine) -> tuple[Button, Button]:
    return routine.button("Resume" if routine.paused else "Pause"), routine.button("Delete")
