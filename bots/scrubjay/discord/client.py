"""Logs a bot in, and puts Discord's errors in Scrubjay's terms."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from scrubjay.errors import Problem
from scrubjay.settings import DEFAULT_BOT, Settings
from scrubjay_queue.outbox import PlatformError, RateLimited, Undeliverable, Unreachable

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # Scrubjay has no voice


@contextmanager
def discord_errors() -> Iterator[None]:
    try:
        yield
    except discord.RateLimited as limit:
        raise RateLimited(limit.retry_after) from None
    except discord.HTTPException as error:
        passing = error.status >= 500 or error.status in (401, 429)
        raise (Unreachable if passing else Undeliverable)(f"Discord answered {error}") from None
    except (aiohttp.ClientError, OSError) as error:
        raise Unreachable(f"Discord could not be reached ({error or 'timed out'})") from None


@asynccontextmanager
async def logged_in(
    settings: Settings, bot: str, intents: discord.Intents, trace: aiohttp.TraceConfig | None = None
) -> AsyncIterator[discord.Client]:
    Route.BASE = settings.discord.api_url.rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.discord.gateway_url)
    token = settings.bot(bot).discord_token
    assert token
    async with discord.Client(
        intents=intents,
        allowed_mentions=discord.AllowedMentions.none(),
        max_ratelimit_timeout=30,
        max_messages=None,
        guild_ready_timeout=0.5,
        http_trace=trace or aiohttp.TraceConfig(),
    ) as client:
        try:
            with discord_errors():
                await client.login(token.get_secret_value())
        except discord.LoginFailure:
            name = "DISCORD_TOKEN" if bot == DEFAULT_BOT else f"bots.{bot}.discord_token"
            raise Problem(f"Discord refused the token. Check {name}.") from None
        except PlatformError as error:
            raise Problem(f"{error}. Check the network, and {settings.discord.api_url}.") from None
        yield client
