"""The entries of one turn: those dealt with at once, and the messages that await an answer."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from scrubjay.call import Call
from scrubjay.chat.events import Event, now
from scrubjay.chat.posts import POSTS, Post
from scrubjay.chat.syntax import command_in
from scrubjay.commands import run_command
from scrubjay.commands.browsing import listing
from scrubjay.scene import Scene
from scrubjay_memory.audience import Audience
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note, short_id
from scrubjay_memory.terms import term_set
from scrubjay_queue.entry import Entry

_TAKE_IDS = ("mute", "unmute")
_MONTH = 30 * 24 * 3600
_STRANGER = "I answer only this team's members. Whoever runs Scrubjay here can add you."
_FLOOD = (
    "That is more than I can take (the limits: {rate} messages a minute from one person, "
    "{backlog} waiting in one conversation). I am dropping messages until it slows down; "
    "please send them again in a minute."
)
_SECRET = "That message held what looks like a password or key. I blanked it before storing it."


class Exchange:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.asked: list[Call] = []

    async def audience(self) -> Audience:
        """Of an answer to all that is asked."""
        people = {call.person.key: call.person for call in self.asked}
        if len(people) == 1:
            return self.asked[-1].audience
        return await self.scene.audience(list(people.values()))

    async def take(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            event = Event.model_validate_json(entry.payload)
            command = command_in(event)
            # Rights are looked up afresh for a command, since it may be a manager's decision.
            person = await self.scene.person(event.user, fresh=_decides(command))
            audience = await self.scene.audience([person])
            if person.admitted and not (command and command[0] in _TAKE_IDS):
                event = event.but(text=await self.scene.with_names(event.text))
                command = command_in(event)
            call = Call(self.scene, event, person, audience, short_id(entry.id))
            if not person.admitted:
                await self._turn_away(call)
            elif entry.refused:
                limits = self.scene.turn.scripts.limits
                text = _FLOOD.format(rate=self.scene.settings.person_rate, backlog=limits.backlog)
                await self.scene.say(f"flood:{call.id}", [call.reply(text)])
            else:
                if event.had_secret:
                    await self.scene.say(f"secret:{call.id}", [call.privately(_SECRET)])
                await (self._obey(call, *command) if command else self._hear(call))

    async def matching_notes(self) -> str:
        """What can be said without a model."""
        audience = await self.audience()
        if not audience.uses_memory:
            return "Memory is off."
        memory, question = self.scene.memory, " ".join(call.event.text for call in self.asked)
        with suppress(TimeoutError):  # it may still be loading
            await asyncio.wait_for(memory.embedder.wait(), 5)
        hits = await memory.search.find(
            question, audience.scopes, limit=5, notes_only=True, patience=2
        )
        notes = [hit.item for hit in hits if isinstance(hit.item, Note)]
        notes += [
            n for n in await self.guest_notes(audience) if term_set(n.text) & term_set(question)
        ]
        return f"These notes match:\n{listing(notes)}" if notes else "No note matches that."

    async def guest_notes(self, audience: Audience) -> list[Note]:
        """The personal notes that may enter a group turn."""
        if audience.channel is None:
            return []
        loaded = await self.scene.memory.notes.loaded(*audience.personal)
        notes = (note for scope in loaded for note in scope.notes)
        return [note for note in notes if audience.may_read(note) and not note.expired(now())]

    async def _hear(self, call: Call) -> None:
        await self.scene.memory.history.record(call.audience.history, [as_message(call)])
        self.asked.append(call)

    async def _obey(self, call: Call, word: str, argument: str) -> None:
        async def work() -> list[Post]:
            if word == "stop":
                return [call.reply("Stopped." if self.asked else "I was not working on anything.")]
            return await run_command(call, word, argument)

        posts = await self.scene.turn.step(f"command:{call.id}", POSTS, work)
        if word in ("stop", "new"):
            self.asked.clear()
        elif self.asked:  # the command may have switched memory off
            audience = await self.scene.audience([self.asked[-1].person])
            self.asked[-1] = replace(self.asked[-1], audience=audience)
        await self.scene.say(f"command:{call.id}", posts)

    async def _turn_away(self, call: Call) -> None:
        if call.person.is_bot or call.event.from_bot:
            return
        store, about = self.scene.app.store, f"stranger:{call.person.key}"
        # A command always gets its answer: it is private, and Discord shows a spinner until then.
        if call.event.reply_to or await store.first_time(about, call.id, _MONTH):
            await self.scene.say(f"stranger:{call.id}", [call.privately(_STRANGER)])


def as_message(call: Call) -> Message:
    event, person = call.event, call.person
    return Message(
        id=event.id,
        speaker=person.name,
        text=event.text,
        at=event.at,
        thread=event.place.conversation,
        author=person.key,
        link=event.link,
        outside=person.is_bot or not person.admitted,
        trusted=person.is_bot and person.user in call.scene.settings.trusted_bots,
        unlisted=person.key in call.audience.memory_off,
    )


def _decides(command: tuple[str, str] | None) -> bool:
    return bool(command and command[0] in ("approve", "edit", "reject", "review", "channel"))
