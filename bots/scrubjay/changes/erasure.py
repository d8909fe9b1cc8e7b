"""Erasing a person from every part of the store, and deleting history that is past its time."""

import asyncio
import logging
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from redis import RedisError

from scrubjay.chat.events import LOCAL, now
from scrubjay.chat.posts import Post
from scrubjay.helpers import roster
from scrubjay.routines import firing
from scrubjay.store.connection import Store
from scrubjay.tools.browser_profile import profile_folder
from scrubjay.turn.shelves import discard_turns
from scrubjay.visits import passes, relay
from scrubjay_memory import erasing
from scrubjay_memory.scopes import user_scope

log = logging.getLogger(__name__)
_HOUR = 3600
NOT_PURGED = "The Redis server would not rewrite its files; its operator has to do that."


async def erase_person(store: Store, person: str) -> str:
    """Returns what to tell whoever asked."""
    accounts = (await store.memory.people.identity(person)).accounts
    # A backup that is taken halfway through has the mark and yet some of the data.
    unfinished = store.memory.database.key("unfinished")
    await store.redis.sadd(unfinished, *accounts)
    # First, so that a turn that is under way can add nothing behind the erasure.
    await store.memory.people.mark_erased(accounts, now())
    await _take_down_cards(store, accounts)
    scopes = [scope for account in accounts for scope in await erasing.erase(store.memory, account)]
    await discard_turns(
        store, lambda events: any(e.place.account(e.user) in accounts for e in events)
    )
    files_gone = True
    for account in accounts:
        await passes.revoke(store, *await passes.held_by(store, account))
        await firing.erase(store, account)
        for helper in await roster.running(store, account):
            await roster.cancel(store, account, helper)
        own = user_scope(account)
        for folder in (store.settings.workspace(own), profile_folder(store.settings, own)):
            files_gone &= await asyncio.to_thread(_remove, folder)
    for name in (a.partition(":")[2] for a in accounts if a.startswith(f"{LOCAL}:")):
        async for mailbox in store.redis.scan_iter(store.key("mailbox", name, "*"), 5000):
            await store.redis.delete(mailbox)
    # A backup then fails, and can be run again. A restore repeats the erasure in its own copy.
    copies = store.redis.scan_iter(f"{store.settings.redis_prefix}:copy:backup-*", 5000)
    if keys := [key async for key in copies]:
        await store.redis.unlink(*keys)
    await store.redis.srem(unfinished, *accounts)
    await store.mirror.sync(*scopes)
    done = "Erased: notes, history and their log. Shared notes stay with the team."
    if not files_gone:
        done += " Some workspace files could not be deleted; the operator has to do that."
    return done if await erasing.purge_disk(store.redis) else f"{done} {NOT_PURGED}"


async def _take_down_cards(store: Store, accounts: Sequence[str]) -> None:
    review = store.memory.review
    for proposal in [p for team in await review.teams() for p in await review.waiting(team)]:
        if proposal.change.actor in accounts:
            posted = map(Post.model_validate_json, await review.cards(proposal.id))
            gone = [card.but(text="A proposal here was withdrawn.") for card in posted]
            await relay.queue(store, f"erased:{proposal.id}", gone)


def _remove(folder: Path) -> bool:
    """Programs leave read-only folders behind, such as Go's module cache."""
    for parent, folders, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in folders):
            if not inner.is_symlink():
                with suppress(OSError):
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
    return not folder.exists()


async def apply_retention(store: Store) -> None:
    """Each hour, one worker deletes the messages that are older than `history_days`."""
    while days := store.settings.history_days:
        with suppress(RedisError):
            due = await store.first_time(f"retention:{days}", uuid4().hex, _HOUR)
            if due and (
                count := await erasing.delete_history(store.memory, now() - timedelta(days))
            ):
                log.info("Deleted %d messages older than %d days.", count, days)
        await asyncio.sleep(_HOUR / 10)
