"""Every other interface, at a usual size and at ten times that.

At size N a person has N notes and N messages of history, the team N notes, and N / 50 proposals
wait. Times are medians in milliseconds, from the request to the first thing that it posts.
"""

import asyncio
import json
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import median

from benchmarks.figures import row, table
from benchmarks.talk import TIRELESS, facts, talk
from tests.coding.conftest import over_stdio
from tests.standins import Discord, Slack, until

SIZES, TRIES = (1000, 10_000), 7


class Clock:
    def __init__(self, times, size):
        self.times, self.size = times, size

    async def __call__(self, what, work, tries=TRIES):
        """`work` takes the number of its try, and may return the time at which it was done."""
        seconds = []
        for number in range(tries):
            began = time.perf_counter()
            done = await work(number)
            seconds.append((done if isinstance(done, float) else time.perf_counter()) - began)
            await asyncio.sleep(0.05)
        self.times[what][self.size] = median(seconds) * 1000


async def fill(run, clock, own):
    size, ok, start = clock.size, run.scrubjay.ok, datetime(2026, 1, 1, tzinfo=UTC)
    said = "\n".join(
        json.dumps(
            {"id": n, "speaker": "Ann", "text": text, "at": f"{start + timedelta(minutes=n)}"}
        )
        for n, text in enumerate(facts(size, "history"))
    )
    await run.teach(run.chat.team_scope, size)
    await clock("Shell: `memory import`", lambda _: run.teach(own, size), 1)
    importing = ("history", "import", "--scope", own, "-")
    await clock("Shell: `history import`", lambda _: ok(*importing, input=said), 1)
    for scope in (own, run.chat.team_scope):  # stores any vectors that are still missing
        await ok("memory", "search", "--scope", scope, "function")


async def posted_after(chat, action):
    before = len(chat.posts)
    await action
    await until(lambda: len(chat.posts) > before, 60)
    return chat.posts[before].at


def commanding(chat, usually, text, user=None):
    words = text if callable(text) else lambda _: text
    return lambda number: posted_after(chat, chat.dm(user or usually, f"!{words(number)}"))


async def in_chat(run, clock, ann):
    chat, fresh = run.chat, iter(facts(1000, "new"))
    mia, general = chat.add_user("Mia", admin=True), chat.add_channel("general")

    first_post, command = partial(posted_after, chat), partial(commanding, chat, ann)

    for _ in range(clock.size // 500):  # until the worker has its indexes
        await command("memory function")(0)
        await asyncio.sleep(0.5)
    name = type(chat).__name__
    await clock(f"{name}: a direct message", lambda _: first_post(chat.dm(ann, run.question())))
    mention = partial(chat.mention, ann, general)
    await clock(f"{name}: a mention", lambda _: first_post(mention(run.question())))
    await clock(f"{name}: `/jay panel`", lambda _: first_post(chat.slash(ann, general, "panel")))
    for user in run.people(clock.size // 50):
        await command(f"teach {next(fresh)}", user)(0)
    await asyncio.sleep(0.5)
    cards = [post for post in chat.posts if "Approve" in post.buttons]

    async def approve(number):
        await chat.click(mia, cards[number], "Approve")
        return await until(lambda: cards[number].edited_at)

    await clock(f"{name}: an Approve click", approve)
    if isinstance(chat, Discord):
        return

    def shown_at():
        return chat.homes[ann].edited_at or chat.homes[ann].at

    async def open_home(_):
        began = time.perf_counter()
        await chat.open_home(ann)
        await until(lambda: ann in chat.homes and shown_at() > began)
        return shown_at()

    await clock("Slack: the Home tab", open_home)
    await clock("`remember`", command(lambda _: f"remember {next(fresh)}"))
    listed = await run.scrubjay.json("memory", "list", "--scope", chat.user_scope(ann))
    ids = iter(note["id"] for note in listed)
    for word in ("pin", "unpin", "share", "why", "forget"):
        await clock(f"`{word} ID`", command(lambda _, word=word: f"{word} {next(ids)}"))
    await clock("`change`", command(lambda _: f"change {next(ids)} {next(fresh)}"))
    await clock("`teach`", command(lambda _: f"teach {next(fresh)}"))
    for word in ("memory", "forget"):
        await clock(f"`{word} WORDS`", command(lambda _, word=word: f"{word} {run.question()}"))
    await clock("`review`", command("review", mia))
    for text in (
        *("memory", "memory page 50", "panel changes", "about", "why", "undo", "flush", "dream"),
        *("routines", "helpers", "link", "timezone Oslo", "token", "console", "new", "help"),
    ):
        await clock(f"`{text}`", command(text))


async def outside_chat(run, clock, own):
    scrubjay, fresh = run.scrubjay, iter(facts(100, "outside"))
    file = scrubjay.home.joinpath("memory", *own.split(":"), "MEMORY.md")

    async def edit_the_file(_):
        before = file.read_text()
        file.write_text(before.replace("\n- ", f"\n- {next(fresh)}\n- ", 1))
        await until(lambda: file.read_text().rpartition("revision")[2] not in before, 60)

    await asyncio.sleep(2)
    await clock("The folder: an edit is stored and written back", edit_the_file, 3)
    for words in ("list", "search function", "export", "log"):
        arguments = ("memory", *words.split(), "--scope", own)
        await clock(
            f"Shell: `memory {words.split()[0]}`", lambda _, a=arguments: scrubjay.ok(*a), 3
        )
    adding = partial(scrubjay.ok, "memory", "add", "--scope", own)
    await clock("Shell: `memory add`", lambda _: adding(next(fresh)), 3)
    await clock("Shell: `status`", lambda _: scrubjay.ok("status"), 3)
    await clock("Shell: `backup`", lambda n: scrubjay.ok("backup", f"backup-{n}"), 1)
    await clock("Shell: `hook`", lambda _: scrubjay.ok("hook"), 3)

    async def handshake(_):
        async with over_stdio(scrubjay, "--user", own):
            return time.perf_counter()

    await clock("MCP: start to handshake", handshake, 3)
    async with over_stdio(scrubjay, "--user", own) as agent:
        await clock("MCP: first search", lambda _: agent.call("search", query="a function"), 1)
        await clock("MCP: search", lambda _: agent.call("search", query=run.question()))
        await clock("MCP: write", lambda _: agent.call("write", text=next(fresh)))
        await clock("MCP: list, page 30", lambda _: agent.call("list", page=30))
        for tool in ("snapshot", "status"):
            await clock(f"MCP: {tool}", lambda _, tool=tool: agent.call(tool))


async def interfaces(_):
    times = defaultdict(dict)
    for size in SIZES:
        for platform in (Discord, Slack):
            async with talk(platform) as run:
                clock, ann = Clock(times, size), run.chat.add_user("Ann")
                await fill(run, clock, own := run.chat.user_scope(ann))
                await run.start(**TIRELESS)
                await in_chat(run, clock, ann)
                if platform is Slack:
                    await outside_chat(run, clock, own)
    table(*(f"N = {size:,}" for size in SIZES))
    for what, figures in sorted(times.items()):
        row(what, *(f"{figures[size]:,.0f}" for size in SIZES))
