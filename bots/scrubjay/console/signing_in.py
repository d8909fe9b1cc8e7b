"""Trades a one-time link for a session, and ends one."""

from aiohttp import web

from scrubjay.console.rendering import render, see_other
from scrubjay.console.viewer import APP, COOKIE, VIEWER, NotSignedIn
from scrubjay.visits import passes
from scrubjay.visits.passes import Pass, Use


async def offer(request: web.Request) -> web.Response:
    """Chat apps fetch a link to preview it, so fetching must not use it up."""
    return render(request, "sign_in")


async def sign_in(request: web.Request) -> web.Response:
    store = request.app[APP].store
    link = await passes.check(store, request.match_info["secret"], Use.LINK)
    if link is None:
        raise NotSignedIn("That link has been used, or is over ten minutes old.")
    await passes.revoke(store, passes.digest(request.cookies.get(COOKIE, "")))
    response = see_other("/")
    response.set_cookie(
        COOKIE,
        await passes.issue(store, Pass(use=Use.SESSION, visitor=link.visitor)),
        max_age=passes.SECONDS[Use.SESSION],
        httponly=True,
        samesite="Strict",
        secure=store.settings.console.address.startswith("https:"),
    )
    return response


async def sign_out(request: web.Request) -> web.Response:
    await passes.revoke(request.app[APP].store, passes.digest(request[VIEWER].secret))
    response = see_other("/")
    response.del_cookie(COOKIE)
    return response
