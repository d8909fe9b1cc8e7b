"""Listens to Slack. Each envelope is acked only after its event is in an inbox."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime

from aiohttp import web
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from scrubjay.chat.catching_up import CatchUp
from scrubjay.chat.events import Event, route
from scrubjay.chat.intake import Intake
from scrubjay.errors import Problem
from scrubjay.process.background import in_background
from scrubjay.settings import Settings
from scrubjay.slack import blocks, inbound, reading
from scrubjay.slack.api import Api, checking, credential, open_api
from scrubjay.slack.inbound import Payload


def build_app(api: Api, intake: Intake, signing_secret: str | None) -> AsyncApp:
    # Bolt's own would call auth.test on the first event, and ack and drop it if that failed.
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=None,
            team_id=api.team,
            bot_token=api.client.token,
            bot_user_id=api.user,
            bot_id=api.bot_id,
        )

    # It warns that the token is unused, which is what is meant.
    logger = logging.getLogger("slack_bolt.app")
    logger.setLevel(logging.ERROR)
    app = AsyncApp(
        client=api.client,
        authorize=authorize,
        process_before_response=True,
        signing_secret=signing_secret,
        request_verification_enabled=signing_secret is not None,
        ignoring_self_events_enabled=False,  # the deletion of a reply matters too
        logger=logger,
    )

    @app.event(re.compile(""))  # an event without a listener would never be acked
    async def on_event(event: Payload) -> None:
        if said := inbound.from_event(api, event):
            await intake.accept(said)

    @app.command(re.compile(""))
    async def on_slash_command(ack: AsyncAck, body: Payload) -> None:
        await intake.accept(inbound.from_slash_command(api, body))
        await ack()

    @app.action(re.compile("^jay:"))
    async def on_click(ack: AsyncAck, body: Payload, action: Payload) -> None:
        click = inbound.from_click(api, body)
        if label := action["action_id"].split(":", 2)[2]:
            # Only the adapter is quick enough: a trigger lasts three seconds.
            view = blocks.form(label, await intake.prefill(click), inbound.form_metadata(click))
            await api.client.views_open(trigger_id=body["trigger_id"], view=view)
        else:
            await intake.accept(click)
        await ack()

    @app.shortcut("teach")
    async def on_shortcut(ack: AsyncAck, body: Payload) -> None:
        await intake.accept(inbound.from_shortcut(api, body))
        await ack()

    @app.view("jay")
    async def on_form(ack: AsyncAck, body: Payload) -> None:
        await intake.accept(inbound.from_form(body))
        await ack()

    @app.action(re.compile(""))
    @app.view(re.compile(""))
    async def on_anything_else(ack: AsyncAck) -> None:
        await ack()

    return app


@asynccontextmanager
async def listen(settings: Settings, bot: str, intake: Intake) -> AsyncIterator[None]:
    async with open_api(settings, bot) as api, AsyncExitStack() as stack:

        async def said_since(since: datetime) -> AsyncIterator[Event]:
            known = await intake.direct_chats(route("slack", bot))
            async for event in reading.said_since(api, known, since):
                yield event

        own = settings.bot(bot)
        if own.slack_app_token:
            token = own.slack_app_token.get_secret_value().strip()
            handler = AsyncSocketModeHandler(build_app(api, intake, None), token, ping_interval=5)
            stack.push_async_callback(handler.close_async)
            catch_up = CatchUp(intake, route("slack", bot), said_since, lambda: _is_open(handler))
            await _open_socket(settings, api, handler, catch_up)
        elif own.slack_signing_secret:
            app = build_app(api, intake, own.slack_signing_secret.get_secret_value().strip())
            await stack.enter_async_context(_serving(app, settings.slack.host, own.slack_port))
            catch_up = CatchUp(intake, route("slack", bot), said_since, lambda: True)
        else:
            raise Problem(
                f"Slack needs {credential(bot, 'slack_app_token')} too (xapp-…), "
                f"or for HTTP {credential(bot, 'slack_signing_secret')}."
            )
        await stack.enter_async_context(in_background(catch_up.run()))
        yield


async def _open_socket(
    settings: Settings, api: Api, handler: AsyncSocketModeHandler, catch_up: CatchUp
) -> None:
    async def on_hello(_: object, message: Payload, __: object) -> None:
        if message.get("type") == "hello":
            catch_up.reconnected()

    # Asked here, because the SDK would retry a refused token for ever.
    with checking(settings, credential(api.bot, "slack_app_token")):
        opened = await api.client.apps_connections_open(app_token=handler.app_token)
    handler.client.wss_uri = opened["url"]
    handler.client.message_listeners.append(on_hello)
    await handler.connect_async()


def _is_open(handler: AsyncSocketModeHandler) -> bool:
    socket = handler.client.current_session
    return socket is not None and not socket.closed and not handler.client.stale


@asynccontextmanager
async def _serving(app: AsyncApp, host: str, port: int) -> AsyncIterator[None]:
    runner = web.AppRunner(app.web_app("/slack/events"), access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield
    finally:
        await runner.cleanup()
