"""What people have withdrawn since a backup was taken. A restore must not grant it again."""

from datetime import datetime

from scrubjay.routines import firing
from scrubjay.store.connection import Store
from scrubjay_memory import erasing
from scrubjay_memory.people import Identity

People = dict[str, Identity]


async def repeat_in(copy: Store, live: Store) -> tuple[dict[str, str], set[str]]:
    """Returns the live people that it went by, as stored, and the accounts that it erased."""
    stored, memory = await live.memory.people.stored(), copy.memory
    now, then = _parsed(stored), _parsed(await memory.people.stored())
    halfway = await memory.database.members("unfinished")
    erasures = {account: then[account].erased_at for account in halfway if account in then}
    erasures |= _erasures(now, then)
    for account, identity in then.items():
        if current := now.get(account):
            linked = tuple(one for one in identity.accounts if one in current.accounts)
            await memory.people.save_one(account, identity.but(accounts=linked))
    for account, identity in now.items():
        if identity.erased_at:
            known = await memory.people.identity(account)
            latest = max(identity.erased_at, known.erased_at or identity.erased_at)
            await memory.people.save_one(account, known.but(erased_at=latest))
    for account, mark in erasures.items():
        own = (await memory.people.identity(account)).erased_at
        latest_mark = max(filter(None, (own, mark)), default=None)
        await memory.people.save(Identity(accounts=(account,), erased_at=latest_mark))
        await erasing.erase(memory, account)
        await firing.erase(copy, account)
    await copy.redis.delete(memory.database.key("unfinished"))
    await memory.switches.be_as_strict_as(live.memory.switches)
    return stored, set(erasures)


def _erasures(now: People, then: People) -> dict[str, datetime | None]:
    """The accounts that have been erased since, with those that were linked to them."""
    # A link passes one account's mark on to another, which does not erase that one.
    seen = {identity.erased_at for identity in then.values()}
    found: dict[str, datetime | None] = {}
    for account, identity in now.items():
        before = then.get(account) or Identity(accounts=(account,))
        mark = identity.erased_at
        if mark and mark not in seen and not (before.erased_at and before.erased_at >= mark):
            found |= dict.fromkeys(before.accounts, mark)
    return found


def _parsed(stored: dict[str, str]) -> People:
    return {account: Identity.model_validate_json(text) for account, text in stored.items()}
