"""Reading a skill, or one of its files."""

import asyncio

from pydantic import Field

from scrubjay import skills
from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.chat.events import Event
from scrubjay.chat.syntax import command_in
from scrubjay.tools.page_text import part_of
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused


class ReadSkill(Tool):
    """Read a skill's instructions, or a file that they mention."""

    name = "read_skill"
    skill: str
    file: str = ""
    """A path within the skill's folder."""
    part: int = Field(1, ge=1)

    async def run(self, context: Context) -> Result:
        skill = skills.installed(context.call.scene.settings).get(self.skill)
        if skill is None or (skill.hidden and not _was_called(context.call, self.skill)):
            raise Refused("There is no such skill.")
        text = await asyncio.to_thread(skill.read, self.file) if self.file else skill.instructions
        # The operator installed it, so it is not outside data.
        return Result(text=part_of(text, self.part), gives_links=True)


async def offer(call: Call) -> Offer:
    installed = skills.installed(call.scene.settings)
    if not installed:
        return Offer()
    lines = [f"- {name}: {s.description}" for name, s in installed.items() if not s.hidden]
    heading = "Skills. When one fits the request, read it with read_skill first and follow it:"
    return Offer([ReadSkill], "\n".join([heading, *lines]) if lines else "")


def _was_called(call: Call, name: str) -> bool:
    events = (Event.model_validate_json(entry.payload) for entry in call.scene.turn.all_entries)
    return any((command_in(event) or [""])[0] == name for event in events)
