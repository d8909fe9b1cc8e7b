"""Commands about the conversation and its channel."""

import re

from scrubjay.chat.posts import Post
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.switches import Switch

_CHANNEL = {
    "team on": (Switch.TEAM_ALLOWED, True, "allowed team notes here, whoever can read along"),
    "team off": (
        Switch.TEAM_ALLOWED,
        False,
        "withheld team notes here while guests can read along",
    ),
    "out": (
        Switch.KEPT_OUT,
        True,
        "asked me to stay out of this channel. I will store nothing here",
    ),
    "in": (Switch.KEPT_OUT, False, "let me back into this channel"),
}
_LEARNING = {
    "on": "turned learning on here. I will store this channel's messages and notice things to "
    "keep: facts about you go to your own notes, and facts for everyone go to a manager",
    "off": "turned learning off here. I store only messages to me and threads that I am called "
    "into, and keep only what you ask me to",
}


async def new(call: Call, _: str) -> list[Post]:
    await call.memory.history.start_afresh(call.audience.history, call.event.place.conversation)
    return [call.reply("Starting afresh. Notes stay, and I can still search what was said.")]


async def learning(call: Call, words: str) -> list[Post]:
    choice = words.lower()
    if choice not in _LEARNING:
        on = _channel(call) and call.audience.learning
        how = f"A manager can change that with {call.command('learning on')} or off."
        return [call.reply(f"Learning is {'on' if on else 'off'} here. {how}")]
    return await _announce(call, Switch.LEARNING, choice == "on", _LEARNING[choice])


async def channel(call: Call, words: str) -> list[Post]:
    choice = " ".join(words.lower().split())
    if choice not in _CHANNEL:
        raise Refused(f"Use {call.command('channel')} with one of: {', '.join(_CHANNEL)}.")
    return await _announce(call, *_CHANNEL[choice])


async def mute(call: Call, who: str, muted: bool = True) -> list[Post]:
    found = re.fullmatch(r"<?@?([\w.+-]+)>?", who)
    if not call.person.manages:
        raise Refused("Only a manager can do that.")
    person = await call.scene.person(found[1]) if found else None
    if person is None or not (person.admitted or person.is_bot):
        raise Refused(f"Mention the person, as in {call.command('mute')} @name.")
    for team in call.person.manages:
        await call.memory.switches.turn(Switch.MUTED, f"{team} {person.key}", muted)
    return [
        call.privately(f"{person.name} can {'no longer' if muted else 'again'} make proposals.")
    ]


async def unmute(call: Call, who: str) -> list[Post]:
    return await mute(call, who, muted=False)


def _channel(call: Call) -> str:
    if call.audience.channel is None:
        raise Refused("That is set for a channel. Use it there.")
    return call.audience.channel


async def _announce(call: Call, switch: Switch, on: bool, what: str) -> list[Post]:
    scope = _channel(call)
    call.require_manager()
    await call.memory.switches.turn(switch, scope, on)
    if (switch, on) == (Switch.KEPT_OUT, True):
        await call.memory.switches.turn(Switch.LEARNING, scope, False)
    if not await call.memory.switches.is_on(Switch.LEARNING, scope):
        await call.memory.history.mark_all_read(scope)
    place = call.event.place
    # For the whole channel to see, wherever it was asked.
    announcement = Post(
        place=place if place.private_thread else place.but(thread=""),
        text=f"{call.person.name} {what}.",
    )
    return [announcement] if call.in_the_open else [announcement, call.privately("Done.")]
