"""Erasing a person from every part of the store, and deleting history that is past its time."""

import asyncio
import logging
import shutil
from contextlib import suppress
from datetime import timedelta
from typing import get_args
from uuid import uuid4

from redis import RedisError

from scrubjay import helpers
from scrubjay.chat.events import LOCAL, Event, now
from scrubjay.routines import firing
from scrubjay.store.connection import Store
from scrubjay_memory import erasing
from scrubjay_memory.scopes import user_scope
from scrubjay_queue import aside

log = logging.getLogger(__name__)
_HOUR = 3600


async def erase_person(store: Store, person: str) -> str:
    """Returns what to tell whoever asked."""
    accounts = (await store.memory.people.identity(person)).accounts
    scopes = [scope for account in accounts for scope in await erasing.erase(store.memory, account)]
    await store.memory.people.delete(accounts)
    for shelf in get_args(aside.Shelf):
        for turn in await aside.list_set_aside(store.queue, shelf):
            entries = await aside.entries_of(store.queue, turn.id)
            events = (Event.model_validate_json(entry.payload) for entry in entries)
            if any(event.place.account(event.user) in accounts for event in events):
                await aside.discard(store.queue, turn.id, shelf)
    for account in accounts:
        await firing.erase(store, account)
        for helper in await helpers.running(store, account):
            await helpers.cancel(store, account, helper)
        await asyncio.to_thread(shutil.rmtree, store.settings.workspace(user_scope(account)), True)
    for name in (a.partition(":")[2] for a in accounts if a.startswith(f"{LOCAL}:")):
        async for mailbox in store.redis.scan_iter(store.key("mailbox", name, "*"), 5000):
            await store.redis.delete(mailbox)
    await store.mirror.sync(*scopes)
    done = "Erased: notes, history and their log. Shared notes stay with the team."
    if await erasing.purge_disk(store.redis):
        return done
    return f"{done} The Redis server would not rewrite its files; its operator has to do that."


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
