"""Commands about the conversation and its channel."""

from scrubjay.call import Call
from scrubjay.chat.posts import Post
from scrubjay_memory.errors import Refused
from scrubjay_memory.switches import Switch

_CHANNEL = {
    "team on": (Switch.TEAM_ALLOWED, True, "allowed team notes here, whoever can read along"),
    "team off": (
        Switch.TEAM_ALLOWED,
        False,
        "withheld team notes here while guests can read along",
    ),
}


async def new(call: Call, _: str) -> list[Post]:
    await call.memory.history.start_afresh(call.audience.history, call.event.place.conversation)
    return [call.reply("Starting afresh. Notes stay, and I can still search what was said.")]


async def channel(call: Call, words: str) -> list[Post]:
    choice = " ".join(words.lower().split())
    if choice not in _CHANNEL:
        raise Refused(f"Use {call.command('channel')} with one of: {', '.join(_CHANNEL)}.")
    return await _announce(call, *_CHANNEL[choice])


async def _announce(call: Call, switch: Switch, on: bool, what: str) -> list[Post]:
    if call.audience.channel is None:
        raise Refused("That is set for a channel. Use it there.")
    call.require_manager()
    await call.memory.switches.turn(switch, call.audience.channel, on)
    done = [] if call.in_the_open else [call.privately("Done.")]
    return [call.publicly(f"{call.person.name} {what}."), *done]
