"""Tells people what background work did: each in a direct chat, and managers in one digest."""

from itertools import groupby

from pydantic import BaseModel

from scrubjay.changes import cards
from scrubjay.chat.posts import POSTS, Post
from scrubjay.turn.call import Call


class Told(BaseModel):
    count: int = 0
    posts: list[Post] = []

    @classmethod
    def of(cls, posts: list[Post]) -> "Told":
        return cls(count=1, posts=posts)

    def __add__(self, other: "Told") -> "Told":
        return Told(count=self.count + other.count, posts=self.posts + other.posts)


async def tell(call: Call, told: Told) -> None:
    async def gather() -> list[Post]:
        posts = [await _to_direct_chat(call, post) for post in told.posts if not post.card]
        proposed = sorted((p for p in told.posts if p.card), key=lambda p: p.place.conversation)
        for place, group in groupby(proposed, key=lambda post: post.place):
            found = [await call.memory.review.get(post.card) for post in group]
            posts += cards.digest([proposal for proposal in found if proposal], place)
        return posts

    if told.posts:
        name = f"tell:{call.id}"
        await call.scene.say(name, await call.scene.turn.step(name, POSTS, gather))


async def _to_direct_chat(call: Call, post: Post) -> Post:
    """A private message in a channel would be gone before someone who is away could see it."""
    user = call.person.user if post.place.client else post.only_for
    direct = await call.scene.platform.direct(user) if user else None
    return post.but(place=direct, only_for="", reply_to="") if direct else post
