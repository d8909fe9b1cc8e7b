"""Handing long work to a helper."""

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.helpers import roster
from scrubjay.helpers.kinds import usable_kinds
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import repeated


class Start(Tool):
    """Hand long work to a helper, which works in the background and reports back here."""

    name = "start_helper"
    kind: str
    task: str
    """All that it needs to know: it does not see this conversation."""

    async def run(self, context: Context) -> Result:
        call = context.call
        if self.kind not in (
            kinds := await usable_kinds(call.scene.settings, call.event.place.bot)
        ):
            raise Refused(f"The kinds are: {', '.join(kinds)}.")
        shown = [*context.prompt.notes, *(n for _, result in context.earlier for n in result.notes)]
        repeats = repeated(self.task, "", shown)
        repeats += [f"{call.audience.history}/{id}" for id in sorted(context.new)]
        await roster.start(call, self.kind, self.task, context.given_links(), repeats)
        return Result(text="It has started. Say so briefly, and do not wait for it.")


async def offer(call: Call) -> Offer:
    if not call.person.may_automate:
        return Offer()
    kinds = "\n".join(
        f"- {name}: {kind.description}"
        for name, kind in (await usable_kinds(call.scene.settings, call.event.place.bot)).items()
    )
    return Offer(
        [Start], f"Do quick work yourself, and hand long work to a helper. The kinds:\n{kinds}"
    )
