"""`help`."""

from importlib.resources import files

from scrubjay.chat.events import LOCAL
from scrubjay.chat.posts import Post
from scrubjay.turn.call import Call


async def help(call: Call, _: str) -> list[Post]:
    text = (files(__package__) / "help.txt").read_text().strip()
    text = text.replace("\n!", f"\n{call.command('')}")
    if call.event.place.platform != LOCAL:
        text += "\nOutside threads, /jay WORD does the same as !WORD, privately."
    return [call.reply(text)]
