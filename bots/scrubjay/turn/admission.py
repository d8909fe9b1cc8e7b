"""Whether a message or command is taken up, and what its author is told if not."""

from scrubjay.chat.syntax import command_in
from scrubjay.turn.call import Call

_DAY = 24 * 3600
_STRANGER = "I answer only this team's members. Whoever runs Scrubjay here can add you."
_KEPT_OUT = "A manager has asked me to stay out of this channel. Message me directly instead."
_LATE = "I was away when you wrote, over an hour ago. Please ask again if it still matters."
_SECRET = "That message held what looks like a password or key. I blanked it before storing it."


async def admit(call: Call, *, refused: bool) -> bool:
    scene, event = call.scene, call.event
    if not call.person.admitted:
        await _tell_once(call, _STRANGER, f"stranger:{call.person.key}", 30 * _DAY)
        return False
    if call.audience.kept_out and (command_in(event) or [""])[0] != "channel":
        await _tell_once(call, _KEPT_OUT, f"out:{call.audience.channel}:{call.person.key}", _DAY)
        return False
    if event.late:
        about = f"late:{event.place.conversation}"
        if await scene.app.store.first_time(about, call.id, 3600):
            await scene.say(f"late:{call.id}", [call.reply(_LATE)])
        return False
    if refused:
        flood = (
            f"That is more than I can take: {scene.settings.person_rate} messages a minute from "
            f"one person, {scene.settings.channel_rate} in a channel, or "
            f"{scene.turn.scripts.limits.backlog} waiting here. I am dropping messages until it "
            "slows down, so please send them again in a minute."
        )
        await scene.say(f"flood:{call.id}", [call.reply(flood)])
        return False
    if event.had_secret:
        await scene.say(f"secret:{call.id}", [call.privately(_SECRET)])
    return True


async def _tell_once(call: Call, text: str, about: str, seconds: int) -> None:
    if call.person.is_bot or call.event.from_bot:
        return
    # A command always gets its answer: it is private, and Discord shows a spinner until then.
    if call.event.reply_to or await call.scene.app.store.first_time(about, call.id, seconds):
        await call.scene.say(f"turned-away:{call.id}", [call.privately(text)])
