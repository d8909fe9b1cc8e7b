"""What was said, kept per scope: a person's direct chats, or one channel."""

import json
from collections.abc import AsyncIterator, Iterable, Sequence

from pydantic import AwareDatetime, BaseModel

from scrubjay_memory.database import Database, text
from scrubjay_memory.note import Note, printable
from scrubjay_memory.secrets import blank
from scrubjay_memory.terms import term_set
from scrubjay_memory.value import Value

# Compaction normally keeps a thread far shorter than this.
_WINDOW, _STRIDE = 100, 40


class Message(Value, frozen=True):
    id: str
    speaker: str
    text: str
    at: AwareDatetime
    thread: str = ""
    author: str = ""
    from_bot: bool = False
    # A task or a report: a model wrote it, though it stands where a person's message would.
    by_model: bool = False
    link: str = ""
    # From a guest or another bot, or forwarded: data, and never a trusted person's word.
    outside: bool = False
    # From another bot that the settings trust to make proposals.
    trusted: bool = False
    # Said while memory was off: it carries its conversation on, but is never recalled or learned.
    unlisted: bool = False
    # References to notes and messages. If one of them is forgotten, this message goes too.
    repeats: tuple[str, ...] = ()


class Summary(BaseModel, frozen=True):
    """Stands in for a thread's older messages, until anything behind it is forgotten."""

    text: str
    corrections: int
    repeats: list[str]
    outside: bool
    # What could be read when it was written. It is used only where all of that still can.
    scopes: list[str]


class Thread(BaseModel):
    messages: list[Message] = []
    summary: Summary | None = None
    # How often a message of the scope has been hidden, edited or deleted.
    corrections: int = 0


class History:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def record(
        self,
        scope: str,
        messages: Iterable[Message],
        *,
        context: bool = True,
        unread: bool = False,
        answers: str = "",
    ) -> int:
        """Add the messages whose ids are new.

        Without `context` they are only searchable. With `unread` they wait to be learned from.
        """
        rows = []
        for message in messages:
            safe = message.but(text=blank(printable(message.text)))
            thread = message.thread if context else ""
            stored = safe.model_dump_json(exclude_defaults=True)
            rows.append((safe.id, thread, safe.author, stored, unread))
        return int(await self._db.run("record", scope, json.dumps(rows), answers))

    async def recent(self, scope: str, thread: str) -> Thread:
        corrections, summary, *stored = await self._db.run(
            "recent", scope, thread, _WINDOW, _STRIDE
        )
        return Thread(
            messages=[Message.model_validate_json(message) for message in stored],
            summary=Summary.model_validate_json(summary) if summary else None,
            corrections=corrections,
        )

    async def compact(self, scope: str, thread: str, first_kept: str, summary: Summary) -> bool:
        return bool(
            await self._db.run("compact", scope, thread, first_kept, summary.model_dump_json())
        )

    async def get(self, scope: str, ids: Sequence[str]) -> list[Message]:
        """Those that still exist and are not hidden."""
        stored = await self._db.run("fetch", *(part for id in ids for part in (scope, f"m{id}")))
        return [Message.model_validate_json(message) for message in stored if message]

    async def has_thread(self, scope: str, thread: str) -> bool:
        return bool(await self._db.redis.exists(self._db.key("thread", f"{scope}/{thread}")))

    async def hidden(self, scope: str, ids: Sequence[str]) -> set[str]:
        """Those that were forgotten, and so must not be read from the platform again."""
        refs = [f"{scope}/{id}" for id in ids]
        counts = await self._db.redis.hmget(self._db.key("gone"), refs) if refs else []
        return {id for id, count in zip(ids, counts, strict=True) if count}

    async def edit(self, scope: str, id: str, words: str) -> None:
        for message in await self.stored(scope, [id]):
            edited = message.but(text=blank(printable(words)))
            await self._db.run("edit", scope, id, edited.model_dump_json(exclude_defaults=True))

    async def retract(self, scope: str, ids: Sequence[str]) -> None:
        """Delete messages for good, and hide the replies to them."""
        messages = await self.stored(scope, ids)
        for message in messages:
            await self._db.redis.hincrby(self._db.key("gone"), f"{scope}/{message.id}")
        await self.delete(scope, messages)

    async def stored(self, scope: str, ids: Sequence[str]) -> list[Message]:
        """Hidden messages too."""
        stored = await self._db.redis.hmget(self._db.key("messages", scope), ids)
        return [Message.model_validate_json(message) for message in stored if message]

    async def unread(self, scope: str, thread: str) -> list[str]:
        """The ids of the thread's messages that wait to be learned from."""
        key = self._db.key("unread", scope)
        members = await self._db.redis.zrangebylex(key, f"[{thread} ", f"({thread}!")
        return [text(member).partition(" ")[2] for member in members]

    async def mark_read(self, scope: str, thread: str, ids: Sequence[str]) -> None:
        if ids:
            await self._db.redis.zrem(
                self._db.key("unread", scope), *(f"{thread} {id}" for id in ids)
            )

    async def mark_all_read(self, scope: str) -> None:
        await self._db.redis.delete(self._db.key("unread", scope))

    async def start_afresh(self, scope: str, thread: str) -> None:
        """Empty the thread's context. Its messages stay searchable."""
        key, pipeline = self._db.key("thread", f"{scope}/{thread}"), self._db.redis.pipeline()
        pipeline.delete(key, self._db.key("summary", f"{scope}/{thread}"))
        pipeline.rpush(key, "")  # the thread stays known, or it would be read in again
        await pipeline.execute()

    async def everything(self, scope: str) -> AsyncIterator[Message]:
        """Hidden messages too, in no order."""
        scan = self._db.redis.hscan_iter(self._db.key("messages", scope), count=1000)
        async for _, message in scan:
            yield Message.model_validate_json(message)

    async def delete(self, scope: str, messages: Sequence[Message]) -> None:
        oldest_first = sorted(messages, key=lambda message: message.at)
        for start in range(0, len(messages), 500):
            batch = oldest_first[start : start + 500]
            await self._db.run("delete", scope, *(part for m in batch for part in (m.id, m.thread)))


def repeated(reply: str, asked: str, shown: Iterable[Note]) -> list[str]:
    """References to the notes that a reply gives away.

    The question counts too: "Teal." repeats a note only as the answer to "What is my colour?".
    """
    answer = term_set(reply)
    exchange = answer | term_set(asked)
    refs = []
    for note in shown:
        if answer.isdisjoint(terms := term_set(note.text)):  # most are, and it is quick to see
            continue
        terms -= term_set(note.origin.name)
        # A topic is repeated by a passage of it.
        if terms & answer and len(terms & exchange) >= min(len(terms) / 2, 6):
            refs.append(note.ref)
    return refs
