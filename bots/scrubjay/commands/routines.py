"""`routines`."""

from scrubjay.call import Call
from scrubjay.chat.posts import Post


async def routines(call: Call, words: str) -> list[Post]:
    return []
