"""A turn's view of its conversation: who is there, who can read it, and how to speak."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from scrubjay.access import Person, person_at, team_of
from scrubjay.app import App
from scrubjay.chat.events import Place
from scrubjay.chat.posts import Post
from scrubjay_memory.audience import Audience
from scrubjay_memory.scopes import bot_scope, project_scope
from scrubjay_memory.switches import Switch
from scrubjay_queue.outbox import deliver
from scrubjay_queue.turn import Turn

_MENTION = re.compile(r"<@(\w+)>")
_MOST_MENTIONS = 20
_OF_A_CHANNEL = (Switch.TEAM_ALLOWED, Switch.LEARNING, Switch.KEPT_OUT)


class Scene:
    def __init__(self, app: App, turn: Turn, place: Place) -> None:
        self.app, self.turn, self.place = app, turn, place
        self.settings, self.memory = app.settings, app.memory
        self.platform = app.platform(place)
        self.team = team_of(app.settings, place.team_scope)

    async def person(self, user: str, *, fresh: bool = False) -> Person:
        profile = await self.platform.profile(user, fresh=fresh)
        person = person_at(self.settings, self.place, user, profile)
        known = await self.memory.people.identity(person.key)
        return replace(
            person,
            accounts=known.accounts,
            zone=known.zone or person.zone,
            erased_at=known.erased_at,
        )

    async def with_names(self, text: str) -> str:
        """Both platforms write a mention as <@ID>."""
        for user in list(dict.fromkeys(_MENTION.findall(text)))[:_MOST_MENTIONS]:
            text = text.replace(f"<@{user}>", f"@{(await self.person(user)).name}")
        return text

    async def audience(self, people: Sequence[Person]) -> Audience:
        place = self.place
        accounts = [(person.key, account) for person in people for account in person.accounts]
        team_allowed, learning, kept_out, *off = await self.memory.switches.read(
            *((switch, place.channel_scope) for switch in _OF_A_CHANNEL),
            *((Switch.MEMORY_OFF, bot_scope(place.bot, account)) for _, account in accounts),
        )
        authors = frozenset(person.key for person in people)
        memory_off = frozenset(
            key for (key, _), is_off in zip(accounts, off, strict=True) if is_off
        )
        if not self.settings.memory:
            memory_off = authors
        linked = tuple(person.accounts for person in people)
        if place.direct:
            projects = [project_scope(place.project, one) for one in linked[0] if place.project]
            return Audience(
                place.bot,
                authors,
                people[0].teams,
                memory_off=memory_off,
                linked=linked,
                also_own=tuple(projects),
            )
        room = await self.platform.room(place)
        return Audience(
            place.bot,
            authors,
            (self.team,),
            channel=place.channel_scope,
            private=room.private,
            members_only=room.members_only,
            team_allowed=team_allowed,
            learning=learning,
            kept_out=kept_out,
            memory_off=memory_off,
            linked=linked,
        )

    async def within_allowance(self, what: str, a_minute: int | None) -> bool:
        """Counts one use of something that all workers share."""
        if a_minute is None:
            return True
        store, place = self.app.store, self.place
        key = store.key(what, place.platform, place.bot, str(int(time.time() // 60)))
        pipeline = store.redis.pipeline()
        pipeline.incr(key)
        pipeline.expire(key, 120)
        return bool((await pipeline.execute())[0] <= a_minute)

    async def say(self, name: str, posts: Iterable[Post]) -> list[str]:
        """Send each post once, in order. Returns their ids; "" for one that was refused."""
        sent = []
        for number, post in enumerate(posts):
            platform, id = self.app.platform(post.place), ""
            for position, part in enumerate(platform.split(post)):
                id = await deliver(self.turn, f"{name}:{number}:{position}", platform, part)
            if post.card and id and not (post.only_for or post.replaces):
                card = Post(place=post.place, text="", replaces=id)
                await self.memory.review.add_card(post.card, card.model_dump_json())
            sent.append(id)
        return sent
