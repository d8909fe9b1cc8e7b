"""What a worker does with a turn: admit its people, run their commands, answer the rest."""

import logging
from contextlib import suppress

from scrubjay.app import App
from scrubjay.chat.events import Event, Kind, now
from scrubjay.chat.posts import Post
from scrubjay.draft import Draft
from scrubjay.exchange import Exchange
from scrubjay.indicator import working
from scrubjay.model_choice import how_to_connect
from scrubjay.scene import Scene
from scrubjay_queue.errors import GiveUp, Postpone
from scrubjay_queue.outbox import RateLimited, Undeliverable, Unreachable
from scrubjay_queue.turn import TEXT, Turn

log = logging.getLogger(__name__)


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
            waited = (now() - _first_event(turn).at).total_seconds()
            if waited > turn.scripts.limits.keep_sending:
                raise GiveUp(str(error)) from error
            log.warning("A turn waits for its platform: %s", error)
            raise Postpone(min(1 + waited / 2, 30)) from error
        except Undeliverable as error:
            raise GiveUp(str(error)) from error

    async def _run(self, turn: Turn) -> None:
        exchange = Exchange(self._scene(turn))
        await exchange.take(turn.entries)
        if exchange.asked:
            async with working(exchange.scene, exchange.asked[-1].event):
                await self._answer(exchange)
        await exchange.watch_for_quiet()

    async def _answer(self, exchange: Exchange) -> None:
        model = await self._app.model(exchange.scene.place.bot)
        if model:
            from scrubjay.agent.loop import converse

            await converse(exchange, model)
            return

        async def without_a_model() -> str:
            return f"No model is connected. {await exchange.matching_notes()}\n{how_to_connect()}"

        text = await exchange.scene.turn.step("notes", TEXT, without_a_model)
        await exchange.scene.say("notes", [Post(place=exchange.scene.place, text=text)])

    async def gave_up(self, turn: Turn, reason: str | None) -> None:
        events = [Event.model_validate_json(entry.payload) for entry in turn.all_entries]
        if not any(event.kind in (Kind.MESSAGE, Kind.COMMAND) for event in events):
            return  # nobody is waiting
        scene = self._scene(turn)
        cause = reason or "something went wrong on my side, several times"
        text = f"I could not answer: {cause}. Your message is kept, and the operator can retry it."
        # After several crashes, reading the messages again could be the very cause.
        if reason:
            with suppress(RateLimited, Unreachable, Undeliverable):
                exchange = Exchange(scene)
                await exchange.take(turn.all_entries)
                text += f"\n{await exchange.matching_notes()}" if exchange.asked else ""
        await Draft(scene).finish(f"gave-up:{turn.round}", Post(place=scene.place, text=text))

    def _scene(self, turn: Turn) -> Scene:
        return Scene(self._app, turn, _first_event(turn).place)


def _first_event(turn: Turn) -> Event:
    return Event.model_validate_json(turn.entries[0].payload)
