"""Commands about who a person is: `link`, `unlink` and `timezone`."""

import secrets
from zoneinfo import available_timezones

from pydantic import BaseModel, TypeAdapter

from scrubjay.chat.events import LOCAL, Place
from scrubjay.chat.posts import Button, Post
from scrubjay.routines import roster
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused

_CODE_LASTS = 600


class _Offer(BaseModel):
    account: str
    name: str
    place: Place


_OFFER: TypeAdapter[_Offer | None] = TypeAdapter(_Offer | None)


async def link(call: Call, words: str) -> list[Post]:
    store, place = call.scene.app.store, call.event.place
    if not place.direct:
        raise Refused("Link accounts in a direct chat with me, so that nobody else sees the code.")
    if not words:
        code = secrets.token_hex(6)
        own = _Offer(account=call.person.key, name=call.person.name, place=place)
        await store.redis.set(store.key("link", code), own.model_dump_json(), ex=_CODE_LASTS)
        how = f"Within ten minutes, send me !link {code} from your other account."
        return [call.privately(f"{how} Whoever uses the code shares your personal notes.")]

    code, _, confirmed = words.lower().partition(" ")

    async def look_up() -> _Offer | None:
        stored = await (store.redis.getdel if confirmed else store.redis.get)(
            store.key("link", code)
        )
        return _Offer.model_validate_json(stored) if stored else None

    offer = await call.settle(_OFFER, look_up)
    if offer is None:
        raise Refused(f"That code is wrong, used or too old. {call.command('link')} makes another.")
    if offer.place.platform == place.platform and offer.place.workspace == place.workspace:
        raise Refused("That code is from here. Send it from your account on the other platform.")
    other = f"{offer.name} on {offer.place.platform.replace(LOCAL, 'the terminal').capitalize()}"
    if not confirmed:
        warning = f"This shares all your personal notes with {other}. Go on only if that is you."
        return [call.privately(warning, Button(label="Link", command=f"link {code} confirm"))]
    theirs = await call.memory.people.identity(offer.account)
    erasures = filter(None, [theirs.erased_at, call.person.erased_at])
    accounts = tuple(dict.fromkeys(theirs.accounts + call.person.accounts))
    await call.memory.people.save(
        theirs.but(accounts=accounts, erased_at=max(erasures, default=None))
    )
    here = f"{call.person.name} on {place.platform.capitalize()}"
    told = f"{here} now shares your notes. !unlink ends that."
    there = [Post(place=offer.place, text=told)] if call.scene.app.reaches(offer.place) else []
    return [call.privately(f"Linked with {other}. Teams and rights stay separate."), *there]


async def unlink(call: Call, _: str) -> list[Post]:
    identity = await call.memory.people.identity(call.person.key)
    if len(identity.accounts) == 1:
        raise Refused("This account is not linked to another.")
    await call.memory.people.save(*(identity.but(accounts=(a,)) for a in identity.accounts))
    return [
        call.privately(
            "Unlinked. Notes from the time between stay with the account that made the code."
        )
    ]


async def timezone(call: Call, name: str) -> list[Post]:
    wanted = name.lower().replace(" ", "_")
    zones = sorted(available_timezones(), key=lambda zone: (zone.count("/") != 1, zone))
    zone = next((z for z in zones if wanted in (z.lower(), z.lower().rpartition("/")[2])), None)
    if zone is None:
        current = f"Your time zone is {call.person.zone}. " if call.person.zone else ""
        raise Refused(
            f"{current}Name a zone or its city, as in {call.command('timezone Europe/Oslo')}"
        )
    identity = await call.memory.people.identity(call.person.key)
    await call.memory.people.save(identity.but(zone=zone))
    for account in identity.accounts:
        await roster.move(call.scene.app.store, account, zone, call.id)
    return [call.privately(f"Your time zone is {zone}.")]
