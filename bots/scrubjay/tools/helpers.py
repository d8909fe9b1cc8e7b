"""Handing long work to a helper."""

from scrubjay import helpers
from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused


class Start(Tool):
    """Hand long work to a helper, which works in the background and reports back here."""

    name = "start_helper"
    kind: str
    task: str
    """All that it needs to know: it does not see this conversation."""

    async def run(self, context: Context) -> Result:
        if self.kind not in (kinds := await helpers.usable_kinds(context.call.scene.settings)):
            raise Refused(f"The kinds are: {', '.join(kinds)}.")
        await helpers.start(context.call, self.kind, self.task, context.given_links())
        return Result(text="It has started. Say so briefly, and do not wait for it.")


async def offer(call: Call) -> Offer:
    if not call.person.may_automate:
        return Offer()
    kinds = "\n".join(
        f"- {name}: {kind.description}"
        for name, kind in (await helpers.usable_kinds(call.scene.settings)).items()
    )
    return Offer(
        [Start], f"Do quick work yourself, and hand long work to a helper. The kinds:\n{kinds}"
    )
