"""The forms. Each runs the command that chat has for it."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote

from aiohttp import web

from scrubjay.changes import writes
from scrubjay.chat.posts import Post
from scrubjay.commands import notes, personal, review
from scrubjay.console.rendering import see_other, version
from scrubjay.console.submissions import submit
from scrubjay.console.viewer import FORM, VIEWER
from scrubjay.turn.call import Call
from scrubjay.visits.visit import act
from scrubjay_memory.errors import Refused, Stale
from scrubjay_memory.note import clean
from scrubjay_queue import aside


async def add(request: web.Request) -> web.Response:
    scope, text = request.match_info["scope"], request[FORM].get("text", "")

    async def write(call: Call) -> list[Post]:
        return (await writes.write(call, writes.by_person(call, scope, text))).posts

    return _to(f"/notes/{scope}", await _in_scope(request, write))


async def amend(request: web.Request) -> web.Response:
    scope, id, verb = (request.match_info[part] for part in ("scope", "id", "verb"))
    form = request[FORM]

    async def command(call: Call) -> list[Post]:
        note = await call.memory.notes.find([scope], id)
        if note is None:
            raise Stale("That note has been forgotten or replaced, so nothing was done.")
        if version(note) != form.get("version"):
            raise Stale("This note has changed since you opened it, so nothing was done.")
        if verb == "edit":
            if (text := clean(form.get("text", ""), keep_lines=True)) == note.text:
                raise Refused("That is what the note says already.")
            return await personal.reword(call, note, text)
        if verb == "forget":
            return (await writes.drop(call, note)).posts
        return await personal.pin(call, id, pinned=verb == "pin")

    submission = await _in_scope(request, command)
    remains = await request[VIEWER].call.memory.notes.find([scope], id)
    return _to(f"/notes/{scope}/{id}" if remains else f"/notes/{scope}", submission)


async def undo(request: web.Request) -> web.Response:
    scope, id = request.match_info["scope"], request.match_info["id"]
    return _to(f"/changes/{scope}", await _in_scope(request, lambda call: notes.undo(call, id)))


async def decide(request: web.Request) -> web.Response:
    reference, verb = request.match_info["reference"], request.match_info["verb"]
    viewer = request[VIEWER]
    proposals, text = viewer.call.memory.review, request[FORM].get("text", "")
    proposal = await proposals.get(id := reference.partition(".")[0])
    if proposal is None:
        raise web.HTTPNotFound
    call = viewer.reaching(proposal.team, proposal.change.scope)
    if not review.may_decide(call, proposal):
        raise web.HTTPNotFound

    async def command(call: Call) -> list[Post]:
        if verb == "edit":
            return await review.edit(call, f"{reference} {clean(text, keep_lines=True)}")
        if verb == "reject":
            return await review.reject(call, f"{reference} {text}")
        return await review.approve(call, reference)

    async def work(call: Call) -> list[Post]:
        posts, after = await act(call, command), await proposals.get(id)
        if after and after.waits:  # chat answers with the card as it now stands
            raise Refused("\n".join(post.text for post in posts))
        return posts

    return _to("/review", await submit(request, call, work))


async def settle_turn(request: web.Request) -> web.Response:
    id, retry = request.match_info["id"], request.match_info["verb"] == "retry"

    async def work(call: Call) -> list[Post]:
        if not await (aside.retry if retry else aside.discard)(call.scene.app.store.queue, id):
            raise Refused("That turn is no longer set aside.")
        return [call.privately("Queued again." if retry else "Discarded.")]

    return _to("/queue", await submit(request, request[VIEWER].as_operator(), work))


async def _in_scope(request: web.Request, command: Callable[[Call], Awaitable[list[Post]]]) -> str:
    call = request[VIEWER].within(request.match_info["scope"])
    return await submit(request, call, lambda call: act(call, command))


def _to(path: str, submission: str) -> web.Response:
    return see_other(f"{quote(path, safe='/:')}?after={submission}")
