"""Telling people how long work is going."""

from pydantic import Field

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused

_MOST = 10


class SendMessage(Tool):
    """Tell the people in this conversation how long work is going. Not for your final answer."""

    name = "send_message"
    text: str = Field(min_length=1, max_length=2000)

    async def run(self, context: Context) -> Result:
        if sum(len(result.posts) for _, result in context.earlier) >= _MOST:
            raise Refused("That is enough messages for one turn.")
        return Result(text="Sent.", posts=[context.call.publicly(self.text).but(markdown=True)])


async def offer(call: Call) -> Offer:
    return Offer([SendMessage])
