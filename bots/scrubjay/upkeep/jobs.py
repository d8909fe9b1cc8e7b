"""What runs when a timer fires, and the commands that run it at once."""

from scrubjay.changes import cards
from scrubjay.chat.events import Kind, now
from scrubjay.chat.posts import POSTS, Button, Post
from scrubjay.model_choice import how_to_connect
from scrubjay.turn.call import Call
from scrubjay.upkeep import timers
from scrubjay.upkeep.dreaming import keep_up
from scrubjay.upkeep.noticing import notice
from scrubjay_memory.errors import Refused

_NO_ANSWER = "The model gave no usable answer, so nothing was changed. Try again later."


async def run_job(call: Call) -> None:
    if call.event.kind == Kind.REMINDER:
        name = f"reminder:{call.id}"
        await call.scene.say(name, await call.scene.turn.step(name, POSTS, lambda: _remind(call)))
    elif model := await call.scene.app.model(call.event.place.bot):
        await notice(call, model)
        if call.person.admitted:
            from scrubjay.agent.compacting import compact_if_long

            if not call.event.place.client:  # nobody will go on with a coding conversation
                await compact_if_long(call, model)
            await keep_up(call, model, asked=False)


async def flush(call: Call, _: str) -> list[Post]:
    if call.audience.channel and not call.audience.learning:
        raise Refused("Learning is off here, so I keep only what you ask me to.")
    model = await call.scene.app.model(call.event.place.bot)
    if model is None:
        raise Refused(f"That needs a model. {how_to_connect()}")
    count = await notice(call, model)
    found = f"I noticed {count} to keep." if count else "There is nothing new to keep."
    return [call.reply(_NO_ANSWER if count is None else found)]


async def dream(call: Call, _: str) -> list[Post]:
    model = await call.scene.app.model(call.event.place.bot)
    if model is None:
        raise Refused(f"That needs a model. {how_to_connect()}")
    count = await keep_up(call, model, asked=True)
    found = (
        "Done. Changes to shared notes wait for a manager." if count else "Nothing needs tidying."
    )
    return [call.reply(_NO_ANSWER if count is None else found)]


async def _remind(call: Call) -> list[Post]:
    """One message a day at most to each place where cards have waited for a day."""
    app, team = call.scene.app, call.event.about
    waiting = await call.memory.review.waiting(team)
    if not waiting:
        return []
    await timers.remind_later(app.store, call.event, team)
    old = [p for p in waiting if (now() - p.change.at).total_seconds() >= timers.REMIND_AFTER]
    places = [place for proposal in old for place in await cards.card_places(app, proposal)]
    places = [place if place.private_thread else place.but(thread="") for place in places]
    review = Button(label="Review", command="review")
    return [
        Post(
            place=place,
            text=f"Waiting for a manager since yesterday or before: {places.count(place)}.",
            buttons=(review,),
        )
        for place in dict.fromkeys(places)
        if await app.store.first_time(f"reminded:{place.conversation}", call.id, 23 * 3600)
    ]
