"""A team on a stand-in platform, with the real gateway and worker running in the test's loop."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

from scrubjay.configuration import load_settings
from scrubjay.process.gateway import gateway
from scrubjay.process.worker import worker
from scrubjay.store.connection import open_store
from scrubjay_memory.change import OPERATOR, Action, Change
from scrubjay_memory.note import new_id
from tests.memory.making import note
from tests.standins import Hold, until


class Team:
    def __init__(self, chat, model, monkeypatch):
        self.chat, self.model, self._monkeypatch = chat, model, monkeypatch
        self.ann, self.bob = chat.add_user("Ann"), chat.add_user("Bob")
        self.mia = chat.add_user("Mia", admin=True)
        self.general = chat.add_channel("general")
        self._stack = AsyncExitStack()

    async def start(self, *, model=True, limits=None, env=None, **settings):
        for name, value in ((env or self.chat.env) | (self.model.env if model else {})).items():
            self._monkeypatch.setenv(name, value)
        self.store = await self._stack.enter_async_context(open_store(load_settings(**settings)))
        self.memory = self.store.memory
        quick = {"quiet": 0.05, "backoff": 0.02, "tick": 0.05, "drain": 0.2}
        self.store.queue.limits = replace(self.store.queue.limits, **quick | (limits or {}))
        for service in (worker, gateway):
            ready = asyncio.Event()
            task = asyncio.create_task(service(self.store, lambda _, ready=ready: ready.set()))
            self._stack.push_async_callback(_cancel, task)
            await until(
                lambda ready=ready, task=task: ready.is_set() or (task.done() and task.result())
            )
        if not env:
            await self.chat.connected()
        await self.memory.embedder.wait()
        return self

    async def stop(self):
        await self._stack.aclose()

    async def idle(self):
        async def no_turn_waits():
            due = await self.store.redis.zrange(f"{self.store.queue.prefix}due", 0, -1)
            return not any(member.startswith(b"c:") for member in due)

        await until(no_turn_waits)

    async def after(self, action):
        """What the bot posts in answer to the action."""
        before, serial = len(self.chat.posts), f"{self.store.queue.prefix}serial"
        turns = await self.store.redis.get(serial)
        await action

        async def arrived():
            return await self.store.redis.get(serial) != turns

        await until(arrived)
        await self.idle()
        return Posts(self.chat.posts[before:])

    async def dm(self, user, text, **extras):
        return await self.after(self.chat.dm(user, text, **extras))

    async def mention(self, user, text, channel=None, thread=None):
        return await self.after(self.chat.mention(user, channel or self.general, text, thread))

    async def click(self, user, post, label, typed=None):
        return await self.after(self.chat.click(user, post, label, typed))

    async def prompt(self, user, text, channel=None):
        """The whole prompt of the turn that the message starts."""
        before = len(self.model.requests)
        await (self.mention(user, text, channel) if channel else self.dm(user, text))
        return self.model.requests[before].text

    async def held(self, action, answer="Finished", first=""):
        """Start a turn, and keep its model call open."""
        self.model.then(hold := Hold(answer, first))
        said = await action
        await asyncio.wait_for(hold.reached.wait(), 20)
        return hold, said

    async def notes(self, scope):
        return [note.text for note in await self.memory.notes.everything(scope)]

    async def own_notes(self, user):
        return await self.notes(self.chat.user_scope(user))

    async def team_notes(self):
        return await self.notes(self.chat.team_scope)

    async def seed(self, scope, *texts, **fields):
        notes = tuple(note(text, scope, **fields) for text in texts)
        change = Change(
            id=new_id(),
            scope=scope,
            action=Action.WRITE,
            at=notes[0].origin.at,
            actor=OPERATOR,
            added=notes,
        )
        await self.memory.as_operator(change)
        return notes[-1]

    async def open_thread(self, user, text):
        """A thread that someone has started without the bot. Returns its id."""
        said = await self.chat.say(user, self.general, text)
        return (
            said.id
            if self.chat.name == "slack"
            else self.chat.add_thread(self.general, starter=said)
        )

    def seen_only_by(self, post, user):
        return post.only_for == user or post.channel == self.chat.dm_channel(user)


class Posts(list):
    @property
    def text(self):
        return "\n".join(post.text for post in self)

    def with_button(self, label):
        return next(post for post in self if label in post.buttons)


async def _cancel(task):
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled(), task.exception()
