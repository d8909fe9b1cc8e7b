"""A reply that appears as it is written: one message, which retries and interruptions reuse."""

import asyncio
import time
from contextlib import suppress

from scrubjay.chat.posts import Post
from scrubjay.turn.scene import Scene
from scrubjay_queue.outbox import deliver, try_once
from scrubjay_queue.turn import TEXT

_STEP = "draft"
REPLY = "reply"


class Draft:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._turn, self._platform = scene, scene.turn, scene.platform
        self._text = ""
        self._started = time.monotonic()
        self._closed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def is_posted(self) -> bool:
        return self._turn.done(_STEP) or self._turn.begun_at(_STEP) is not None

    def show(self, text: str) -> None:
        """Never waits, so the model's stream is not held up."""
        self._text = text
        if self._task is None:
            self._task = asyncio.create_task(self._keep_up())

    async def finish(self, name: str, post: Post) -> str:
        """Returns the id of the reply's first or only message."""
        await self.abandon()
        first, *rest = self._platform.split(post)
        # A turn that the operator sent back answers at the end of the conversation instead.
        answered = name != REPLY and self._turn.done(REPLY)
        if self.is_posted and not self._turn.round and not answered:
            id = await deliver(self._turn, _STEP, self._platform, first)
            if id and await deliver(self._turn, name, self._platform, first.but(replaces=id)):
                await self._scene.say(name, rest)
                return id
        return (await self._scene.say(name, [first, *rest]))[0]

    async def cut_short(self) -> None:
        """Leave what has been shown, marked as unfinished."""
        await self.abandon()
        if self.is_posted:
            text = f"{self._text} …".strip()
            post = self._platform.split(Post(place=self._scene.place, text=text, markdown=True))[0]
            await self.finish("stopped", post)

    async def abandon(self) -> None:
        self._closed.set()
        if self._task:
            # Waited for, because an edit in flight must not land on top of the answer.
            await asyncio.gather(self._task, return_exceptions=True)

    async def _keep_up(self) -> None:
        pace, shown = self._platform.pace, ""
        id = self._turn.saved(_STEP, TEXT) or ""
        wait = self._started + pace.first_draft - time.monotonic()
        while not self._turn.round and not await self._closes_within(wait):
            wait = pace.between_drafts
            if (
                self._text != shown
                and self._text.strip()
                and await self._scene.within_allowance("drafts", pace.drafts)
            ):
                shown = self._text
                post = Post(place=self._scene.place, text=shown, markdown=True, partial=True)
                post = self._platform.split(post)[0].but(replaces=id)
                id = await try_once(self._turn, _STEP, self._platform, post)

    async def _closes_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(max(seconds, 0.001)):
                await self._closed.wait()
        return self._closed.is_set()
