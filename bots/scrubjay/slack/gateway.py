"""Listens to Slack. Each envelope is acked only after its event is in an inbox."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from scrubjay.chat.intake import Intake
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.slack import blocks, inbound
from scrubjay.slack.api import Api, checking, credential, open_api
from scrubjay.slack.inbound import Payload


def build_app(api: Api, intake: Intake) -> AsyncApp:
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
        request_verification_enabled=False,
        logger=logger,
    )

    @app.event(re.compile(""))  # an event without a listener would never be acked
    async def on_event(event: Payload) -> None:
        if event["type"] in ("message", "app_mention") and (
            said := inbound.from_message(api, event)
        ):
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
            view = blocks.form(
                label, await intake.prefill(click.text), inbound.form_metadata(click)
            )
            await api.client.views_open(trigger_id=body["trigger_id"], view=view)
        else:
            await intake.accept(click)
        await ack()

    @app.view("jay")
    async def on_form(ack: AsyncAck, body: Payload) -> None:
        await intake.accept(inbound.from_form(body))
        await ack()

    return app


@asynccontextmanager
async def listen(settings: Settings, bot: str, intake: Intake) -> AsyncIterator[None]:
    async with open_api(settings, bot) as api:
        secret, name = settings.bot(bot).slack_app_token, credential(bot, "slack_app_token")
        if secret is None:
            raise Problem(f"Slack needs {name} too: the app-level token, which starts with xapp-.")
        token = secret.get_secret_value().strip()
        # Asked here, because the SDK would retry a refused token for ever.
        with checking(settings, name):
            opened = await api.client.apps_connections_open(app_token=token)
        handler = AsyncSocketModeHandler(build_app(api, intake), token, ping_interval=5)
        handler.client.wss_uri = opened["url"]
        try:
            await handler.connect_async()
            yield
        finally:
            await handler.close_async()
