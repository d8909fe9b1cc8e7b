"""Chat commands, written once for every platform."""

from collections.abc import Awaitable, Callable
from difflib import get_close_matches

from scrubjay.chat.posts import Post
from scrubjay.commands import (
    browsing,
    channels,
    help,
    helpers,
    identity,
    notes,
    panel,
    passes,
    personal,
    review,
    routines,
)
from scrubjay.turn import approvals
from scrubjay.turn.call import Call
from scrubjay.upkeep import jobs
from scrubjay_memory.errors import Refused

COMMANDS: dict[str, Callable[[Call, str], Awaitable[list[Post]]]] = {
    "remember": notes.remember,
    "teach": notes.teach,
    "forget": notes.forget,
    "undo": notes.undo,
    "share": notes.share,
    "memory": browsing.memory,
    "panel": panel.panel,
    "change": personal.change,
    "link": identity.link,
    "unlink": identity.unlink,
    "timezone": identity.timezone,
    "token": passes.token,
    "console": passes.console,
    "why": personal.why,
    "about": personal.about,
    "pin": personal.pin,
    "unpin": personal.unpin,
    "flush": jobs.flush,
    "dream": jobs.dream,
    "review": review.review,
    "approve": review.approve,
    "edit": review.edit,
    "reject": review.reject,
    "confirm": review.confirm,
    "cancel": review.cancel,
    "channel": channels.channel,
    "learning": channels.learning,
    "mute": channels.mute,
    "unmute": channels.unmute,
    "new": channels.new,
    "allow": approvals.allow,
    "deny": approvals.deny,
    "helpers": helpers.helpers,
    "routines": routines.routines,
    "help": help.help,
}
# These wait for the model at length, so they run beside the conversation.
SLOW = ("flush", "dream")
# For these, rights are looked up afresh.
FOR_MANAGERS = ("review", "approve", "edit", "reject", "channel", "learning", "mute", "unmute")


async def run_command(call: Call, word: str, argument: str) -> list[Post]:
    if word not in COMMANDS:
        (guess,) = get_close_matches(word, COMMANDS, n=1) or ["help"]
        return [call.reply(f"There is no command {word[:40]}. Try {call.command(guess)}.")]
    try:
        return await COMMANDS[word](call, argument.strip())
    except Refused as refusal:
        return [call.reply(str(refusal))]
