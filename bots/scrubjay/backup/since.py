"""What people have withdrawn since a backup was taken. A restore must not grant it again."""

from datetime import datetime

from scrubjay.chat.events import now
from scrubjay.routines import firing
from scrubjay.store.connection import Store
from scrubjay_memory import erasing
from scrubjay_memory.people import Identity


async def repeat_in(copy: Store, live: Store) -> tuple[dict[str, str], set[str]]:
    """Returns the live people that it went by, as stored, and the accounts that it erased."""
    stored, memory = await live.memory.people.stored(), copy.memory
    erased = await _erase_again(copy, await live.memory.people.erasures())
    for account, text in stored.items():
        current, then = Identity.model_validate_json(text), await memory.people.identity(account)
        linked = tuple(one for one in then.accounts if one in current.accounts)
        erased_at = max(filter(None, (current.erased_at, then.erased_at)), default=None)
        await memory.people.save_one(account, then.but(accounts=linked, erased_at=erased_at))
    await memory.switches.be_as_strict_as(live.memory.switches)
    return stored, erased


async def _erase_again(copy: Store, erasures: dict[str, datetime]) -> set[str]:
    """Repeats each erasure that the backup has not seen to its end."""
    memory = copy.memory
    seen, halfway = await memory.people.erasures(), await memory.database.members("unfinished")
    due = {account: seen.get(account) or now() for account in halfway}
    due |= {
        account: at for account, at in erasures.items() if account not in seen or seen[account] < at
    }
    for account, at in due.items():
        await memory.people.mark_erased([account], at)
        await erasing.erase(memory, account)
        await firing.erase(copy, account)
    await copy.redis.delete(memory.database.key("unfinished"))
    return set(due)
