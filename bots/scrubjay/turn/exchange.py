"""The entries of one turn: those dealt with at once, and the messages that await an answer."""

from collections.abc import Sequence
from dataclasses import replace

from scrubjay import skills
from scrubjay.chat.events import Event, Kind
from scrubjay.chat.posts import POSTS, Post
from scrubjay.chat.syntax import command_in
from scrubjay.commands import COMMANDS, FOR_MANAGERS, SLOW, panel, run_command
from scrubjay.helpers import roster
from scrubjay.helpers.kinds import usable_kinds
from scrubjay.routines import firing
from scrubjay.settings import HelperSettings
from scrubjay.turn import approvals, reading
from scrubjay.turn.admission import admit
from scrubjay.turn.call import Call
from scrubjay.turn.corrections import correct
from scrubjay.turn.scene import Scene
from scrubjay.turn.shelves import discard_turns
from scrubjay.upkeep import timers
from scrubjay.upkeep.jobs import run_job
from scrubjay.usage import charged_to
from scrubjay.visits import relay
from scrubjay_memory import wording
from scrubjay_memory.history import Message
from scrubjay_memory.note import short_id
from scrubjay_queue.entry import Entry

_REMEMBERED = "(What they asked you to remember has been dealt with. Do not save it again.)"
_ROUTINE = "(A routine that they set up is due. Do it now.)"
_REPORT = "(A helper has finished. Tell them the result.)"
_WITHHELD = (
    "A helper has finished, but who can read this conversation has changed since it began. "
    "I have dropped its report, so please ask again."
)


class Exchange:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.asked: list[Call] = []
        # The ids of those that the model has been shown.
        self.heard: set[str] = set()
        # The texts of those that code has already made a note of.
        self.remembered: list[str] = []
        # What the model is told about this turn's messages.
        self.remarks: list[str] = []
        # Set when this turn is a helper's.
        self.helper_kind: HelperSettings | None = None
        # The context has grown so that compacting it cannot wait for a quiet moment.
        self.is_long = False
        # Read for this turn alone.
        self.nearby: list[Message] = []
        self.images: dict[str, list[tuple[bytes, str]]] = {}
        self._has_model = scene.app.has_model(scene.place.bot)
        self._last_unread: Event | None = None

    @property
    def question(self) -> str:
        return "\n".join(call.event.text for call in self.asked)

    async def joint_call(self) -> Call:
        """The newest that is asked, with the audience and the rights that all who asked share."""
        last = self.asked[-1]
        people = list({call.person.key: call.person for call in self.asked}.values())
        if len(people) == 1:
            return last
        person = replace(last.person, may_automate=all(one.may_automate for one in people))
        return replace(last, person=person, audience=await self.scene.audience(people))

    async def take(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            event = Event.model_validate_json(entry.payload)
            if event.kind in (Kind.EDITED, Kind.DELETED):
                await self._correct(event)
            elif event.kind == Kind.LAPSED:
                await approvals.lapse(self.scene.app.store, event)
            elif event.kind == Kind.RELAYED:
                await relay.send(self.scene, event)
            elif event.kind == Kind.CALLED_OFF:
                self.asked.clear()
            else:
                async with charged_to(
                    self.scene.app.store, event.place.bot, event.place.account(event.user)
                ):
                    await self._take(await self._call(entry, event), entry.refused)

    async def _call(self, entry: Entry, event: Event) -> Call:
        word = (command_in(event) or [""])[0]
        person = await self.scene.person(event.user, fresh=word in FOR_MANAGERS)
        if "<@" in event.text and word not in ("mute", "unmute"):
            event = event.but(text=await self.scene.with_names(event.text))
        return Call(
            self.scene, event, person, await self.scene.audience([person]), short_id(entry.id)
        )

    async def _take(self, call: Call, refused: bool) -> None:
        match call.event.kind:
            case Kind.OVERHEARD | Kind.REPORT if call.person.has_erased(call.event.at):
                return
            case Kind.QUIET | Kind.REMINDER:
                await run_job(call)
            case Kind.OVERHEARD:
                await self._overhear(call)
            case Kind.TASK:
                await self._take_task(call)
            case Kind.ROUTINE if task := await firing.fired(call):
                await self._be_prompted(replace(call, event=call.event.but(text=task)), _ROUTINE)
            case Kind.REPORT if call.person.admitted and not call.audience.kept_out:
                await self._take_report(call)
            case Kind.MESSAGE | Kind.COMMAND if await admit(call, refused=refused):
                command = command_in(call.event)
                await (self._obey(call, *command) if command else self._hear(call))

    async def _take_task(self, call: Call) -> None:
        store = self.scene.app.store
        helper = await roster.find(store, call.event)
        kinds = await usable_kinds(self.scene.settings, call.event.place.bot)
        self.helper_kind = kinds.get(helper.kind) if helper else None
        if helper and self.helper_kind and call.person.may_automate:
            audience = await self.scene.audience([await self.scene.person(u) for u in helper.users])
            self.asked.append(replace(call, audience=audience))
        else:
            await roster.report(store, call.event, "It could not start on this worker.")

    async def _take_report(self, call: Call) -> None:
        if call.audience.covers(call.event.scopes):
            await self._be_prompted(call, _REPORT)
        else:
            await self.scene.say(f"withheld:{call.id}", [call.publicly(_WITHHELD)])

    async def _be_prompted(self, call: Call, remark: str) -> None:
        # A model wrote it, perhaps from a personal note, and a channel has not seen it.
        if call.audience.channel is None:
            await self.scene.memory.history.record(call.audience.history, [call.as_message()])
        self.remarks.append(remark)
        self.asked.append(call)

    async def watch_for_quiet(self) -> None:
        if self._last_unread:
            await timers.when_quiet(self.scene.app.store, self._last_unread, now=self.is_long)

    async def _correct(self, event: Event) -> None:
        await correct(self.scene, event)
        self.asked = [
            replace(call, event=call.event.but(text=event.text))
            if call.event.id == event.about
            else call
            for call in self.asked
            if call.event.id != event.about or event.kind == Kind.EDITED
        ]

    async def _read_around(self, call: Call) -> None:
        history, scope = self.scene.memory.history, call.audience.history
        if call.event.stands_alone:
            self.nearby = await reading.around(call)
        elif not await history.has_thread(scope, call.event.place.conversation):
            await history.record(scope, await reading.around(call))

    async def _record(self, call: Call) -> None:
        message, audience = call.as_message(), call.audience
        if call.event.files or call.event.forwarded:
            called = call.event.kind == Kind.MESSAGE
            attached = await reading.attachments(call, files=called and self._has_model)
            await self.scene.memory.history.record(audience.history, attached.texts)
            self.images[message.id] = attached.images
            if attached.problems and called:
                await self.scene.say(f"files:{call.id}", [call.reply("\n".join(attached.problems))])
        learns = audience.channel is None or audience.learning
        unread = learns and self._has_model and not message.unlisted
        unread &= message.trusted or not message.outside
        await self.scene.memory.history.record(audience.history, [message], unread=unread)
        if self._has_model and (unread or call.event.kind == Kind.MESSAGE):
            self._last_unread = call.event

    async def _overhear(self, call: Call) -> None:
        if not call.audience.kept_out and call.person.key not in call.audience.memory_off:
            await self._record(call)

    async def _hear(self, call: Call) -> None:
        history = self.scene.memory.history
        if self.scene.turn.round and await history.hidden(call.audience.history, [call.event.id]):
            return  # it was deleted or forgotten while its turn was away
        self.scene.memory.search.anticipate(call.event.text, call.audience.scopes)
        if self._has_model and not call.event.place.direct:
            await self._read_around(call)
        await self._record(call)
        fact = wording.to_remember(call.event.text)
        if fact and not call.person.is_bot:
            # Saved by code, so that it holds with a model that is away or cannot call tools.
            await self._run(call, "remember", fact)
            self.remembered.append(call.event.text)
            self.remarks.append(_REMEMBERED)
            if not self._has_model and "?" not in call.event.text:
                return
        self.asked.append(call)

    async def _obey(self, call: Call, word: str, argument: str) -> None:
        if word not in COMMANDS and (skill := skills.called(self.scene.settings, word)):
            self.remarks.append(f"They call the skill {word}. Follow it:\n{skill}")
            await self._hear(replace(call, event=call.event.but(text=f"{word} {argument}".strip())))
            return
        if word in SLOW and self.scene.turn.conversation != call.event.place.upkeep:
            await timers.at_once(self.scene.app.store, call.event)
            return
        await self._run(call, word, argument)
        if word in ("stop", "new") or (word, argument.lower()) == ("forget", "me confirm"):
            # Other people's messages that were still waiting get their answer.
            self.asked = [
                c
                for c in self.asked
                if c.event.id not in self.heard and c.person.key != call.person.key
            ]
        elif self.asked:  # the command may have changed a switch
            audience = await self.scene.audience([self.asked[-1].person])
            self.asked[-1] = replace(self.asked[-1], audience=audience)

    async def _run(self, call: Call, word: str, argument: str) -> None:
        async def work() -> list[Post]:
            if word == "stop":
                here, store = call.event.place.conversation, self.scene.app.store
                stopped = await discard_turns(store, lambda _: True, here, ["parked"]) or self.asked
                return [call.reply("Stopped." if stopped else "I was not working on anything.")]
            posts = await run_command(call, word, argument)
            return await panel.around(call, posts) if call.event.place.home else posts

        name = f"command:{call.id}"
        await self.scene.say(name, await self.scene.turn.step(name, POSTS, work))
