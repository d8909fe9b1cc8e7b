"""One bot's Web API client, with Slack's errors put in Scrubjay's terms."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from scrubjay.chat.events import Place
from scrubjay.chat.http import lease_guard
from scrubjay.errors import Problem
from scrubjay.settings import DEFAULT_BOT, Settings
from scrubjay_queue.outbox import PlatformError, RateLimited, Undeliverable, Unreachable

# After these the call may have taken effect, or may work once the operator mends the token.
_PASSING = {
    *("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
    *("invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive"),
}


class SlackRefused(Undeliverable):
    def __init__(self, code: str, needed: str = "") -> None:
        super().__init__(f"Slack refused the request ({code}{needed and f': {needed}'})")
        self.code = code


@contextmanager
def slack_errors() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        response = error.response
        # The SDK hands over aiohttp's own response when the body is not JSON.
        status = getattr(response, "status_code", None) or response.status
        body = data if isinstance(data := getattr(response, "data", None), dict) else {}
        if status == 429:
            raise RateLimited(float(response.headers.get("Retry-After", 1))) from None
        code = body.get("error")
        if status >= 500 or not code or code in _PASSING:
            raise Unreachable(f"Slack answered {code or status}") from None
        raise SlackRefused(code, body.get("needed", "")) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Unreachable(f"Slack could not be reached ({error or 'timed out'})") from None


@dataclass(frozen=True)
class Api:
    bot: str
    client: AsyncWebClient
    team: str
    user: str
    bot_id: str
    url: str

    def place(self, channel: str, thread: str = "") -> Place:
        # A group direct chat's id starts with C or G, so it is never taken for one person's.
        return Place(
            platform="slack",
            bot=self.bot,
            workspace=self.team,
            channel=channel,
            thread=thread,
            direct=channel.startswith("D"),
        )

    def home(self, user: str) -> Place:
        return self.place(user).but(direct=True, home=True)

    async def pages(
        self, method: Any, key: str, *, patient: bool = False, **arguments: Any
    ) -> AsyncIterator[Any]:
        cursor = None
        while True:
            try:
                with slack_errors():
                    page = await method(cursor=cursor, limit=200, **arguments)
            except RateLimited as limit:
                if not patient:
                    raise
                await asyncio.sleep(limit.seconds)
                continue
            for item in page[key]:
                yield item
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return


def credential(bot: str, name: str) -> str:
    """What the operator calls it."""
    return name.upper() if bot == DEFAULT_BOT else f"bots.{bot}.{name}"


@contextmanager
def checking(settings: Settings, token_name: str) -> Iterator[None]:
    try:
        with slack_errors():
            yield
    except PlatformError as error:
        if any(word in str(error) for word in ("auth", "token", "account", "scope")):
            raise Problem(f"{error}. Check {token_name}.") from None
        raise Problem(f"{error}. Check the network, and {settings.slack.api_url}.") from None


@asynccontextmanager
async def open_api(settings: Settings, bot: str) -> AsyncIterator[Api]:
    token, name = settings.bot(bot).slack_bot_token, credential(bot, "slack_bot_token")
    if token is None:
        raise Problem(f"Slack needs {name} too: the bot token, which starts with xoxb-.")
    if token.get_secret_value().strip().startswith("xoxp-"):
        raise Problem(f"{name} is a person's token. Use the bot's, which starts with xoxb-.")
    timeout = aiohttp.ClientTimeout(total=30)
    async with aiohttp.ClientSession(timeout=timeout, trace_configs=[lease_guard()]) as session:
        client = AsyncWebClient(
            token.get_secret_value().strip(),
            base_url=settings.slack.api_url,
            session=session,
            retry_handlers=[],  # the SDK would post again after a dropped connection
        )
        with checking(settings, name):
            me = await client.auth_test()
        yield Api(
            bot, client, me["team_id"], me["user_id"], me.get("bot_id", ""), me.get("url", "")
        )
