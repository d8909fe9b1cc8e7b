"""What `init` and `doctor` ask Slack. A check says what it found, or raises a Problem."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import SecretStr
from slack_sdk.web.async_client import AsyncWebClient

from scrubjay.chat.events import Place
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.slack.api import SlackRefused, checking, credential, open_api, slack_errors
from scrubjay.slack.directory import Directory
from scrubjay.slack.manifest import SCOPES

BOT_TOKEN_PAGE = "the app's OAuth & Permissions page"
APP_TOKEN_PAGE = "Basic Information, App-Level Tokens, with the scope connections:write"


class SlackInspector(Directory):
    async def workspaces(self) -> dict[str, str]:
        return {self._api.team: self._api.url or self._api.team}

    async def check_scopes(self) -> str:
        with slack_errors():
            headers = (await self._client.auth_test()).headers
        listed = next((v for name, v in headers.items() if name.lower() == "x-oauth-scopes"), "")
        granted = {scope.strip() for scope in listed.split(",")}
        if missing := [scope for scope in SCOPES if scope not in granted]:
            raise Problem(
                f"The app lacks {', '.join(missing)}. "
                f"Add that on {BOT_TOKEN_PAGE}, and reinstall the app."
            )
        return f"all {len(SCOPES)} are granted"

    async def has_group(self, workspace: str, id: str) -> bool:
        return id in self._groups and bool(await self._group_members.get(id))

    async def unlisted_groups(self, workspace: str) -> list[str]:
        return []

    async def check_channel(self, place: Place) -> str:
        invite = f"Type /invite @{self._api.bot} there"
        try:
            with slack_errors():
                info = (await self._client.conversations_info(channel=place.channel))["channel"]
        except SlackRefused as refusal:
            if refusal.code != "channel_not_found":
                raise
            raise Problem(
                f"The channel does not exist, or is private and the bot is not in it. {invite}, "
                "or correct review_channels."
            ) from None
        name = f"#{info.get('name', place.channel)}"
        if info.get("is_archived"):
            raise Problem(f"{name} is archived. Unarchive it, or correct review_channels.")
        if not info.get("is_member"):
            raise Problem(f"The bot is not in {name}. {invite}.")
        return name


@asynccontextmanager
async def open_inspector(settings: Settings, bot: str) -> AsyncIterator[SlackInspector]:
    if token := settings.bot(bot).slack_bot_token:
        _of_kind(token, "xoxb-", credential(bot, "slack_bot_token"), BOT_TOKEN_PAGE)
    async with open_api(settings, bot) as api:
        yield SlackInspector(api, settings)


async def check_events(settings: Settings, bot: str) -> str:
    """Asks for a socket without opening it, which would take events from a running gateway."""
    own, name = settings.bot(bot), credential(bot, "slack_app_token")
    if own.slack_app_token:
        token = _of_kind(own.slack_app_token, "xapp-", name, APP_TOKEN_PAGE)
        client = AsyncWebClient(base_url=settings.slack.api_url, retry_handlers=[])
        with checking(settings, f"{name} ({APP_TOKEN_PAGE})"):
            await client.apps_connections_open(app_token=token)
        return "Socket Mode accepts the app token"
    if own.slack_signing_secret:
        return f"HTTP on port {own.slack_port}; only a request from Slack can prove the secret"
    raise Problem(
        f"Slack has no way to send events. Set {name} ({APP_TOKEN_PAGE}), "
        f"or for HTTP {credential(bot, 'slack_signing_secret')}."
    )


def _of_kind(secret: SecretStr, prefix: str, name: str, page: str) -> str:
    """Slack's tokens are easily swapped, and `auth.test` accepts a person's too."""
    token = secret.get_secret_value().strip()
    if not token.startswith(prefix):
        raise Problem(f"{name} must start with {prefix}. Copy it from {page}.")
    return token
