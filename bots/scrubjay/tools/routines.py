"""Setting a reminder or a recurring task."""

from datetime import datetime

from pydantic import Field, TypeAdapter

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.changes.confirmations import ask_for_zone
from scrubjay.chat.events import Kind, now
from scrubjay.chat.posts import quoted
from scrubjay.routines import roster, schedule
from scrubjay.routines.routine import FIRING, Routine
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.secrets import blank

_TIME = TypeAdapter(datetime)


class SetRoutine(Tool):
    """Set a reminder or a task for later, when asked to. People manage theirs with !routines."""

    name = "set_routine"
    when: str = Field(max_length=100)
    """On their clock. Repeating: cron, as "0 9 * * 1-5". Once: "YYYY-MM-DD HH:MM" or "+1h30m"."""
    text: str = Field(min_length=1, max_length=1500, pattern=r"\S")
    task: bool = False
    """False posts the text here as a reminder. True gives it to you then, as work to do."""

    async def draft(self, context: Context) -> str | None:
        call = context.call
        beside_a_routine = any(id.startswith(FIRING) for id in context.new)
        if beside_a_routine and call.event.kind != Kind.MESSAGE:
            raise Refused("A routine cannot set routines.")
        routine = await self._routine(context)
        # In each of these cases, the wish may not be this person's own.
        if context.outside_data or beside_a_routine or len(call.audience.authors) > 1:
            return f"Set a {_noun(routine)}. {_when(routine)}:\n{routine.text}"
        return None

    async def run(self, context: Context) -> Result:
        call = context.call
        routine = await roster.add(call.scene.app.store, await self._routine(context))
        told = f"{_noun(routine).capitalize()} set. {_when(routine)}"
        posts = [call.reply(f"{told}:\n{quoted(routine.text)}", routine.button("Delete"))]
        if routine.schedule.needs_zone:
            posts += await ask_for_zone(call)
        return Result(text=f"{told}. They have been told, so do not repeat it.", posts=posts)

    async def _routine(self, context: Context) -> Routine:
        call, text = context.call, blank(self.text.strip())

        async def clock() -> datetime:
            return now()

        # Saved, so that a delay means the same after an approval as it did in the draft.
        asked = await call.settle(_TIME, clock)
        return Routine(
            id=call.id,
            place=call.event.place,
            user=call.person.user,
            text=text,
            is_task=self.task,
            links=tuple(sorted(k for k in context.given_links() if self.task and k in text)),
            schedule=schedule.parse(self.when, call.person.zone or "UTC", asked),
        ).started(now(), call.id)


async def offer(call: Call) -> Offer:
    # A routine's own turn is offered it too: other tools would cost it the provider's cache.
    return Offer([SetRoutine]) if call.person.may_automate else Offer()


def _noun(routine: Routine) -> str:
    return "task" if routine.is_task else "reminder"


def _when(routine: Routine) -> str:
    return routine.schedule.describe(routine.due)
