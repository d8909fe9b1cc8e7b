"""The pages. They only read."""

import re
from contextlib import suppress

from aiohttp import web

from scrubjay.commands.review import waiting_for
from scrubjay.console.rendering import render
from scrubjay.console.viewer import VIEWER
from scrubjay.status import status
from scrubjay.turn.call import Call
from scrubjay_memory.change import OPERATOR, Change
from scrubjay_memory.errors import Refused
from scrubjay_memory.review import Proposal
from scrubjay_memory.scopes import is_scope

PAGE = 25
# A search has to rank all that comes before its page.
_MOST_HITS = 200


async def scopes(request: web.Request) -> web.Response:
    call, words, start = request[VIEWER].call, request.query.get("q", "").strip(), _start(request)
    keys = list(call.private_scopes)
    if call.operator:
        known = await call.memory.database.members("scopes")
        # Named in full, a scope is offered even while it is empty.
        named = [words] if is_scope(words) else []
        found = {key for key in (*known, call.scene.team, *named) if words.lower() in key.lower()}
        keys = sorted(found, key=lambda key: (not key.startswith("team:"), key))
    loaded = await call.memory.notes.loaded(*keys[start : start + PAGE])
    rows = [(one, await call.memory.notes.count(one.scope)) for one in loaded]
    return _paged(request, "scopes", len(keys), rows=rows)


async def notes(request: web.Request) -> web.Response:
    scope = request.match_info["scope"]
    stored = request[VIEWER].within(scope).memory.notes
    shown, total = await stored.newest([scope], _start(request), PAGE)
    (loaded,) = await stored.loaded(scope)
    return _paged(request, "notes", total, scope=scope, notes=shown, loaded=loaded.notes)


async def search(request: web.Request) -> web.Response:
    viewer, scope, start = request[VIEWER], request.query.get("scope"), _start(request)
    call = viewer.within(scope) if scope else viewer.call
    hits = await call.memory.search.find(
        request.query.get("q", ""),
        [scope] if scope else call.private_scopes,
        limit=min(PAGE + 1, _MOST_HITS - start),
        offset=start,
        notes_only=True,
        patience=5,
    )
    notice = call.memory.embedder.problem
    return _paged(
        request, "search", start + len(hits), scope=scope, hits=hits[:PAGE], notice=notice
    )


async def note(request: web.Request) -> web.Response:
    scope = request.match_info["scope"]
    call = request[VIEWER].within(scope)
    found = await call.memory.notes.find([scope], request.match_info["id"])
    if found is None:
        raise web.HTTPNotFound
    (loaded,) = await call.memory.notes.loaded(scope)
    lineage = await call.memory.notes.lineage(found)
    return render(
        request,
        "note",
        scope=scope,
        note=found,
        archived=all(other.id != found.id for other in loaded.notes),
        lineage=lineage,
        names=await _names(call, lineage),
    )


async def changes(request: web.Request) -> web.Response:
    scope, start = request.match_info["scope"], _start(request)
    call = request[VIEWER].within(scope)
    total = await call.memory.notes.log_length(scope)
    shown = (await call.memory.notes.log(scope, -start - PAGE, -start - 1))[::-1]
    undone = set()
    for change in shown:
        if change.id not in undone:
            undone.add(change.undoes)
    names = await _names(call, shown)
    return _paged(request, "changes", total, scope=scope, changes=shown, undone=undone, names=names)


async def review(request: web.Request) -> web.Response:
    viewer, start = request[VIEWER], _start(request)
    if not (viewer.call.operator or viewer.call.person.manages):
        raise web.HTTPNotFound
    waiting: list[Proposal] = []
    with suppress(Refused):  # no team has had a proposal yet
        waiting = await waiting_for(viewer.reaching(*await viewer.call.memory.review.teams()))
    return _paged(request, "review", len(waiting), proposals=waiting[start : start + PAGE])


async def queue(request: web.Request) -> web.Response:
    now, start = await status(request[VIEWER].as_operator().scene.app.store), _start(request)
    turns = now.set_aside[::-1][start : start + PAGE]
    return _paged(request, "queue", len(now.set_aside), status=now, turns=turns)


async def _names(call: Call, changes: list[Change]) -> dict[str, str]:
    """The log holds accounts. Notes and decisions have their names."""
    origins = [note.origin for change in changes for note in (*change.dropped, *change.added)]
    names = {origin.author: origin.name for origin in origins if origin.name}
    for change in changes:
        proposal = await call.memory.review.get(change.id) if change.approved_by else None
        if proposal and proposal.decision:
            names |= {change.actor: proposal.proposer_name.partition(" (in ")[0]}
            names |= {proposal.decision.by: proposal.decision.name}
    return names | {"": "Scrubjay", OPERATOR: "the operator", call.person.key: call.person.name}


def _start(request: web.Request) -> int:
    page = request.query.get("page", "")
    return (int(page) - 1) * PAGE if re.fullmatch(r"[1-9][0-9]{0,6}", page) else 0


def _paged(request: web.Request, template: str, total: int, **values: object) -> web.Response:
    page = _start(request) // PAGE + 1
    return render(request, template, page=page, pages=-(-total // PAGE), total=total, **values)
