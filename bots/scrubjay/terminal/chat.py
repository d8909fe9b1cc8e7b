"""Chat in the terminal: at a keyboard, or a message a line from a pipe."""

import asyncio
import sys
from uuid import uuid4

from scrubjay.chat.events import Event, Place
from scrubjay.chat.intake import Intake
from scrubjay.chat.posts import Post
from scrubjay.process.background import in_background
from scrubjay.process.stdin import stdin_lines
from scrubjay.store.connection import Store
from scrubjay.terminal import screen
from scrubjay.terminal.platform import TerminalPlatform

LONGEST_MESSAGE = 60_000
_LEAVE = ("/quit", "/exit")


class Chat:
    def __init__(self, store: Store, platform: TerminalPlatform, place: Place) -> None:
        self._store, self._platform, self._place = store, platform, place
        self._intake = Intake(store)

    async def piped(self) -> None:
        await self._show_until_idle()
        async for line in stdin_lines():
            if line.strip() in _LEAVE:
                return
            await self._say(line)
            await self._show_until_idle()

    async def interactive(self, greeting: str) -> None:
        from prompt_toolkit import ANSI, PromptSession, print_formatted_text
        from prompt_toolkit.formatted_text import FormattedText
        from prompt_toolkit.patch_stdout import patch_stdout
        from rich.console import Console

        console, draft = Console(force_terminal=True), ""
        # The reply in progress is part of the prompt, so the person can type while it grows.
        session: PromptSession[str] = PromptSession(
            lambda: ANSI(f"{draft}\x1b[1m> \x1b[0m"), erase_when_done=True
        )

        def show(post: Post) -> None:
            nonlocal draft
            text = screen.as_ansi(post, console)
            room = max(1, console.height - 4)
            draft = "".join(text.splitlines(keepends=True)[-room:]) if post.partial else ""
            if not post.partial:
                print_formatted_text(ANSI(text))
            session.app.invalidate()

        async def follow() -> None:
            while True:
                await self._platform.wait_for_mail(self._place)
                async for post in self._platform.collect(self._place):
                    show(post)

        print(greeting, end="\n\n")
        with patch_stdout(raw=True):
            async with in_background(follow()):
                while True:
                    try:
                        line = await session.prompt_async(handle_sigint=False)
                    except EOFError:
                        break
                    except KeyboardInterrupt:
                        if await self._store.inbox.is_idle(self._place.conversation):
                            break
                        line = "/stop"
                    if line.strip() in _LEAVE:
                        break
                    print_formatted_text(FormattedText([("bold", "> "), ("", line)]))
                    await self._say(line)

    async def _say(self, line: str) -> None:
        if len(line) > LONGEST_MESSAGE:
            print(f"Not sent: a message holds {LONGEST_MESSAGE:,} characters.", file=sys.stderr)
        elif text := line.strip():
            user = self._place.channel
            event = Event(id=f"local:{uuid4().hex}", place=self._place, user=user, text=text)
            await self._intake.accept(event)

    async def _show_until_idle(self) -> None:
        while True:
            inbox, place = self._store.inbox, self._place
            idle = await inbox.is_idle(place.conversation) and await inbox.is_idle(place.upkeep)
            async for post in self._platform.collect(self._place):
                if not post.partial:
                    print(screen.plain(post), flush=True)
            if idle:
                return
            await asyncio.sleep(0.005)
