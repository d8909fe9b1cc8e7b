"""The MCP server over HTTP, where each teammate has a token of their own."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from redis import RedisError
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from yarl import URL

from scrubjay.app import App
from scrubjay.coding import project
from scrubjay.coding.server import Agent, Context, memory_server
from scrubjay.process.listening import listen
from scrubjay.visits import passes
from scrubjay.visits.visitor import Visitor

log = logging.getLogger(__name__)
_LARGEST_REQUEST = 1024 * 1024


class _Token(AccessToken):
    visitor: Visitor
    read_only: bool


class _Tokens:
    def __init__(self, app: App) -> None:
        self._store = app.store

    async def verify_token(self, token: str) -> _Token | None:
        found = await passes.check(self._store, token, passes.Use.TOKEN)
        if found is None or found.visitor is None:
            return None
        return _Token(
            token=token,
            client_id=passes.digest(token),  # the SDK ties each session to this
            scopes=[],
            visitor=found.visitor,
            read_only=found.read_only,
        )


class _Listener(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles them itself."""
        yield


async def over_http(app: App, read_only: bool) -> None:
    site = app.settings.mcp_server
    server = memory_server(app, partial(_agent, read_only))
    address, loopback = URL(site.address), ["127.0.0.1:*", "localhost:*", "[::1]:*"]
    routes = server.streamable_http_app(
        json_response=True,
        max_request_body_size=_LARGEST_REQUEST,
        auth=AuthSettings(issuer_url=AnyHttpUrl(site.address), resource_server_url=None),
        token_verifier=_Tokens(app),
        transport_security=TransportSecuritySettings(
            allowed_hosts=[address.host_port_subcomponent or "", *loopback],
            allowed_origins=[str(address.origin())],
        ),
    )
    routes.add_middleware(_answering_outages)
    listening = listen(site.host, site.port, "MCP_SERVER")
    config = uvicorn.Config(routes, lifespan="off", ws="none", log_config=None, access_log=False)
    async with server.session_manager.run():
        log.info("Serving MCP at %s/mcp.", site.address)
        await _Listener(config).serve([listening])


def _answering_outages(inner: ASGIApp) -> ASGIApp:
    """Tokens are checked before any handler could word a failure."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await inner(scope, receive, send)
        except RedisError:
            refusal = PlainTextResponse("Redis does not answer. Try again shortly.", 503)
            await refusal(scope, receive, send)

    return serve


def _agent(read_only: bool, context: Context) -> Agent:
    assert isinstance(context.request, Request)
    token: _Token = context.request.user.access_token
    asked = context.request.query_params
    return Agent(
        token.visitor,
        project.named(asked["project"]) if asked.get("project") else "",
        read_only or token.read_only or "read_only" in asked or "read-only" in asked,
    )
