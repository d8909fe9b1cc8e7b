"""Who is signed in, and the `Call` that they act through."""

import hmac
from dataclasses import dataclass

from aiohttp import web

from scrubjay.app import App
from scrubjay.turn.call import Call
from scrubjay.visits import passes
from scrubjay.visits.visit import NotAMember, operator_visit, visit, with_all_own_scopes
from scrubjay_memory.scopes import is_scope

CLIENT = "the console"
COOKIE = "scrubjay_session"


class NotSignedIn(Exception):
    pass


@dataclass(frozen=True)
class Viewer:
    secret: str
    call: Call

    @property
    def token(self) -> str:
        """For forms. Only a page of this session can know it."""
        return hmac.new(self.secret.encode(), b"form", "sha256").hexdigest()

    def reaching(self, *reach: str) -> Call:
        """The operator's reach is whatever a request is about. Nothing widens a person's."""
        call = self.call
        return operator_visit(call.scene.app, CLIENT, reach) if call.operator else call

    def within(self, scope: str) -> Call:
        """What they may not see looks the same as what does not exist."""
        if not is_scope(scope) or scope not in (call := self.reaching(scope)).private_scopes:
            raise web.HTTPNotFound
        return call

    def as_operator(self) -> Call:
        if not self.call.operator:
            raise web.HTTPNotFound
        return self.call


APP = web.AppKey("app", App)
VIEWER = web.RequestKey("viewer", Viewer)
FORM = web.RequestKey("form", dict[str, str])


async def recognise(request: web.Request) -> Viewer:
    app, secret = request.app[APP], request.cookies.get(COOKIE, "")
    session = await passes.check(app.store, secret, passes.Use.SESSION)
    if session is None:
        raise NotSignedIn("You are not signed in.")
    if session.visitor is None:
        return Viewer(secret, operator_visit(app, CLIENT, ()))
    try:
        return Viewer(secret, await with_all_own_scopes(await visit(app, session.visitor, CLIENT)))
    except NotAMember as refusal:
        await passes.revoke(app.store, passes.digest(secret))
        raise NotSignedIn(str(refusal)) from None
