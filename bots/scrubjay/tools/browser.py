"""The browser tools."""

from scrubjay.agent.tools import Offer
from scrubjay.call import Call


async def offer(call: Call) -> Offer:
    return Offer()
