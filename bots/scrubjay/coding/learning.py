"""Hands a finished coding conversation to the same noticing that reads a quiet chat."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from scrubjay.app import App
from scrubjay.chat.events import LOCAL
from scrubjay.coding.transcript import Typed
from scrubjay.errors import Problem
from scrubjay.process.background import in_background
from scrubjay.process.worker import work
from scrubjay.upkeep import timers
from scrubjay.visits.visit import visit
from scrubjay.visits.visitor import Visitor
from scrubjay_memory.note import short_id

_PATIENCE = 600


class Ended(BaseModel):
    """What Claude Code, Codex and Cursor give a hook."""

    transcript_path: Path
    cwd: Path = Path()
    workspace_roots: list[Path] = []

    @classmethod
    def read(cls, given: bytes) -> "Ended":
        try:
            return cls.model_validate_json(given)
        except ValidationError:
            raise Problem("Name a transcript, or pipe in JSON with a transcript_path.") from None

    @property
    def folder(self) -> Path:
        return next(iter(self.workspace_roots), self.cwd)


async def learn(app: App, visitor: Visitor, project: str, typed: list[Typed]) -> str:
    call = await visit(app, visitor, typed[-1].client, project)
    if not call.audience.uses_memory:
        return "Memory is off, so nothing was kept."
    # A resumed conversation repeats its start, which is then not read again.
    events = [call.event.but(id=short_id(one.text), text=one.text, at=one.at) for one in typed]
    messages = [
        replace(call, event=e).as_message() for e in events if not call.person.has_erased(e.at)
    ]
    new = await app.memory.history.record(call.audience.history, messages, unread=True)
    await timers.read_now(app.store, call.event)
    # On a laptop there may be no other worker.
    if visitor.platform == LOCAL and app.has_model(visitor.bot):
        await app.memory.embedder.wait()
        deadline = time.monotonic() + _PATIENCE
        async with in_background(work(app)):
            while not await app.store.inbox.is_idle(call.event.place.upkeep):
                if time.monotonic() > deadline:
                    return "The model is taking too long. The rest waits for the next worker."
                await asyncio.sleep(0.05)
        await app.store.mirror.sync(*call.audience.personal)
        return f"Read {new} new messages."
    return f"{new} new messages wait for a worker with a model."
