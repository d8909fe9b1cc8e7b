"""Turns values into HTML. Templates escape everything, and nothing is marked as safe."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from importlib.resources import files

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from scrubjay.changes import cards
from scrubjay.chat.events import now
from scrubjay.commands.browsing import provenance
from scrubjay.console.submissions import last_outcome
from scrubjay.console.viewer import FORM, VIEWER
from scrubjay_memory import budget
from scrubjay_memory.note import Note, new_id, printable, short_id
from scrubjay_memory.scopes import owner_of

_STYLE = (files(__package__) / "console.css").read_bytes()
# Comparing takes time with the square of the length.
_MOST_COMPARED = 600


def render(
    request: web.Request, template: str, code: int = 200, /, **values: object
) -> web.Response:
    html = _TEMPLATES.get_template(f"{template}.html").render(
        url=request.rel_url,
        viewer=request.get(VIEWER),
        outcome=last_outcome(request),
        nonce=new_id(),
        now=now(),
        **values,
    )
    return web.Response(text=printable(html), status=code, content_type="text/html")


def problem(request: web.Request, code: int, text: str | None) -> web.Response:
    typed = request[FORM].get("text", "") if FORM in request else ""
    return render(request, "problem", code, signed_out=code == 401, text=text, typed=typed)


def see_other(path: str) -> web.Response:
    return web.Response(status=303, headers={"Location": path})


async def stylesheet(_: web.Request) -> web.Response:
    return web.Response(body=_STYLE, content_type="text/css")


def version(note: Note) -> str:
    """Of the text that a form showed."""
    return short_id(note.text)


def differing(note: Note, others: Sequence[Note]) -> list[tuple[str, bool]]:
    """Its text in runs, each with whether the one note on the other side lacks it."""
    ours, *theirs = (re.findall(r"\w+|\W", one.text) for one in (note, *others[:2]))
    if len(theirs) != 1 or max(len(ours), len(theirs[0])) > _MOST_COMPARED:
        return [(note.text, False)]
    edits = SequenceMatcher(str.isspace, ours, theirs[0]).get_opcodes()
    return [("".join(ours[i:j]), edit != "equal") for edit, i, j, _, _ in edits if i < j]


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    budget=budget,
    cards=cards,
    differing=differing,
    owner_of=owner_of,
    provenance=provenance,
    version=version,
)
_TEMPLATES.filters["size"] = budget.size
