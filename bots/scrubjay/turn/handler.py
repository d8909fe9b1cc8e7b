"""What a worker does with a turn: admit its people, run their commands, answer the rest."""

import logging
from contextlib import nullcontext, suppress

from scrubjay.app import App
from scrubjay.chat.events import Event, Kind
from scrubjay.chat.posts import Post
from scrubjay.errors import Problem
from scrubjay.helpers import roster
from scrubjay.model_choice import how_to_connect
from scrubjay.routines import firing
from scrubjay.turn.draft import Draft
from scrubjay.turn.exchange import Exchange
from scrubjay.turn.indicator import working
from scrubjay.turn.recall import matching_notes
from scrubjay.turn.scene import Scene
from scrubjay.usage import OverCap, charged_to
from scrubjay_queue.errors import GiveUp, Postpone
from scrubjay_queue.outbox import PlatformError, RateLimited, Undeliverable, Unreachable
from scrubjay_queue.turn import TEXT, Turn

log = logging.getLogger(__name__)
_AWAITED = (Kind.MESSAGE, Kind.COMMAND, Kind.TASK, Kind.REPORT, Kind.ROUTINE)


class Turns:
    def __init__(self, app: App) -> None:
        self._app = app

    async def run(self, turn: Turn) -> None:
        # The outbox deals with its own errors; these come from looking up people and channels.
        try:
            await self._run(turn)
        except RateLimited as limit:
            raise Postpone(limit.seconds) from limit
        except Unreachable as error:
            if turn.age > turn.scripts.limits.keep_sending and not turn.round:
                raise GiveUp(str(error)) from error
            log.warning("A turn waits for its platform: %s", error)
            raise Postpone(min(1 + turn.age / 2, 30)) from error
        except (Undeliverable, Problem) as error:
            raise GiveUp(str(error).rstrip(".")) from error

    async def _run(self, turn: Turn) -> None:
        exchange = Exchange(self._scene(turn))
        await exchange.take(turn.entries)
        answered = True
        if exchange.asked:
            last = exchange.asked[-1].event
            async with (
                working(exchange.scene, last) if last.kind == Kind.MESSAGE else nullcontext()
            ):
                answered = await self._answer(exchange)
        await exchange.watch_for_quiet()
        await _routines_ended(exchange.scene, failed=not answered)

    async def _answer(self, exchange: Exchange) -> bool:
        """False if it could only say why no model answers."""
        scene, kind = exchange.scene, exchange.helper_kind
        if model := await self._app.model(scene.place.bot, kind.model if kind else None):
            from scrubjay.agent.loop import converse

            try:
                async with charged_to(
                    self._app.store, scene.place.bot, exchange.asked[-1].person.key
                ):
                    await converse(exchange, model)
            except OverCap as cap:
                await self._say_why_not(scene, f"{cap} That starts afresh at midnight UTC.")
                return False
            return True

        async def without_a_model() -> str:
            return f"No model is connected. {await _matching_notes(exchange)}\n{how_to_connect()}"

        text = await exchange.scene.turn.step("notes", TEXT, without_a_model)
        await exchange.scene.say("notes", [Post(place=exchange.scene.place, text=text)])
        return False

    async def gave_up(self, turn: Turn, reason: str | None) -> None:
        events = [Event.model_validate_json(entry.payload) for entry in turn.all_entries]
        scene = self._scene(turn)
        await _routines_ended(scene, failed=True)
        if not any(event.kind in _AWAITED for event in events):
            return
        cause = reason or "something went wrong on my side, several times"
        text = f"I could not answer: {cause}."
        if events[0].kind != Kind.TASK:
            text += " Your message is kept, and the operator can retry it."
        # After several crashes, reading the messages again could be the very cause.
        if reason and events[0].kind == Kind.MESSAGE:
            with suppress(PlatformError):
                exchange = Exchange(scene)
                await exchange.take(turn.all_entries)
                text += f"\n{await _matching_notes(exchange)}" if exchange.asked else ""
        with suppress(PlatformError):
            text += await _reports(scene, events)
        await self._say_why_not(scene, text)

    async def _say_why_not(self, scene: Scene, text: str) -> None:
        if (first := _first_event(scene.turn)).kind == Kind.TASK:
            await roster.report(self._app.store, first, text)
        else:
            await Draft(scene).finish(
                f"gave-up:{scene.turn.round}", Post(place=scene.place, text=text)
            )

    def _scene(self, turn: Turn) -> Scene:
        return Scene(self._app, turn, _first_event(turn).place)


async def _matching_notes(exchange: Exchange) -> str:
    return await matching_notes(await exchange.joint_call(), exchange.question)


async def _reports(scene: Scene, events: list[Event]) -> str:
    """As they are, since no model will retell them."""
    shown = ""
    for event in (event for event in events if event.kind == Kind.REPORT):
        person = await scene.person(event.user)
        if (await scene.audience([person])).covers(event.scopes) and not person.has_erased(
            event.at
        ):
            shown += f"\n{event.text}"
    return shown


async def _routines_ended(scene: Scene, failed: bool) -> None:
    for entry in scene.turn.entries:
        if (event := Event.model_validate_json(entry.payload)).kind == Kind.ROUTINE:
            await firing.ended(scene, event, failed=failed)


def _first_event(turn: Turn) -> Event:
    return Event.model_validate_json(turn.entries[0].payload)
