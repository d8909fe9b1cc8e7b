"""The shell, and files to and from its workspace."""

from pydantic import Field

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.tools.transfer import SaveAttachments, SendFile
from scrubjay.turn.call import Call
from scrubjay.workspace import sandbox, second_opinion
from scrubjay.workspace.availability import available
from scrubjay.workspace.walls import Walls
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import printable

# Bytes from each end of the output: errors tend to come last.
_SHOWN = 8000


class Shell(Tool):
    """Run a bash command in /workspace. Files there last; processes end with the command."""

    name = "shell"
    safe_to_repeat = False
    seconds = 24 * 3600  # the sandbox keeps the time, by the settings
    command: str = Field(min_length=1, max_length=20_000)

    async def draft(self, context: Context) -> str | None:
        if printable(self.command) != self.command:  # a draft could not show it as it is
            raise Refused("Write control and invisible characters as escapes.")
        objection = await second_opinion.objection(context, self.command)
        return (
            objection and f"Run this in the workspace (I ask because {objection}):\n{self.command}"
        )

    async def run(self, context: Context) -> Result:
        walls = Walls.around(context.call.scene.settings, context.call.audience.history)
        outcome = await sandbox.run(walls, ["bash", "-c", self.command])
        output = outcome.output
        if (left_out := len(output) - 2 * _SHOWN) > 0:
            output[_SHOWN:-_SHOWN] = f"\n[{left_out:,} bytes left out]\n".encode()
        lines = [
            f"Stopped: {outcome.stopped}." if outcome.stopped else f"Exit status {outcome.status}.",
            "The workspace was full, so no file could grow. Delete some." if outcome.full else "",
            printable(output.decode(errors="replace")),
        ]
        return Result(text="\n".join(filter(None, lines)), outside=True)


async def offer(call: Call) -> Offer:
    settings = call.scene.settings
    if not (call.person.may_automate and await available(settings)):
        return Offer()
    limits = settings.workspaces
    return Offer(
        [Shell, SendFile, SaveAttachments],
        f"The shell has {'the' if limits.network else 'no'} network, and {limits.seconds} seconds "
        "a command. Helpers share its workspace: save an attachment first, and give them its path.",
    )
