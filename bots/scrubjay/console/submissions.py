"""Carries out each form once, and keeps its outcome for the page that follows."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from aiohttp import web

from scrubjay.chat.posts import Post
from scrubjay.console.viewer import FORM, VIEWER
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import short_id

_KEPT_SECONDS = 300


@dataclass(frozen=True)
class Outcome:
    text: str
    refused: bool = False
    # The address of the form that undoes it.
    undo: str = ""
    # For a refusal: the form's address, and what was typed into it.
    form: str = ""
    typed: str = ""


# By session and submission. In the process only, so that no refused text reaches the disk.
RECENT = web.AppKey("recent", dict[tuple[str, str], asyncio.Task[Outcome]])


async def submit(
    request: web.Request, call: Call, work: Callable[[Call], Awaitable[list[Post]]]
) -> str:
    """Each page gives its forms a nonce, so a form that is sent twice has one id. Returns it."""
    recent, session = request.app[RECENT], request[VIEWER].secret
    id = short_id(session, json.dumps([request.path, request[FORM]]))
    if (session, id) not in recent:
        recent[session, id] = asyncio.create_task(_outcome(request, replace(call, id=id), work))
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, recent.pop, (session, id), None)
    try:
        await asyncio.shield(recent[session, id])
    except Exception:
        recent.pop((session, id), None)  # so that sending it again tries again
        raise
    return id


def last_outcome(request: web.Request) -> Outcome | None:
    viewer = request.get(VIEWER)
    task = (
        request.app[RECENT].get((viewer.secret, request.query.get("after", ""))) if viewer else None
    )
    return task.result() if task and task.done() and not task.exception() else None


async def _outcome(
    request: web.Request, call: Call, work: Callable[[Call], Awaitable[list[Post]]]
) -> Outcome:
    try:
        posts = await work(call)
    except Refused as refusal:
        typed = request[FORM].get("text", "")
        return Outcome(str(refusal), refused=True, form=request.path, typed=typed)
    undoable = any(button.command == f"undo {call.id}" for post in posts for button in post.buttons)
    undo = f"/changes/{request.match_info['scope']}/{call.id}/undo" if undoable else ""
    return Outcome("\n".join(post.text for post in posts), undo=undo)
