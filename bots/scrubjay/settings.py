"""Every setting, its default and its meaning."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)

from scrubjay.errors import Problem
from scrubjay_memory import scopes
from scrubjay_memory.errors import Refused

DEFAULT_BOT = "scrubjay"


def _split(value: Any) -> Any:
    items = re.split(r"[,\s]+", value) if isinstance(value, str) else value
    return [str(item) for item in items if item != ""] if isinstance(items, list) else [str(items)]


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r} is not {wanted}")
        return value

    return AfterValidator(check)


def _url(*schemes: str) -> AfterValidator:
    def check(value: str) -> str:
        parts = urlsplit(value)
        if parts.scheme not in schemes or not (parts.hostname or parts.scheme == "unix"):
            raise ValueError(f"it must be a URL that starts with {':// or '.join(schemes)}://")
        _ = parts.port  # raises for a port that is not a number
        return value

    return AfterValidator(check)


def _scope(kind: str) -> AfterValidator:
    def check(value: str) -> str:
        if not value.startswith(f"{kind}:"):
            raise ValueError(f"{value!r} must start with {kind}:")
        try:
            return scopes.parse(value)
        except Refused as refusal:
            raise ValueError(str(refusal)) from None

    return AfterValidator(check)


Ids = Annotated[list[Annotated[str, _matching(scopes.NAME, "an id")]], BeforeValidator(_split)]
Snowflakes = Annotated[
    list[Annotated[str, _matching(r"\d+", "a Discord id, which is all digits")]],
    BeforeValidator(_split),
]
BotName = Annotated[str, _matching(r"[a-z][a-z0-9-]{0,31}", "a bot's name (a-z, 0-9 and -)")]
WebUrl = Annotated[str, _url("https", "http")]
ToolGroup = Literal["progress", "web", "shell", "skills", "mcp"]
Team = Annotated[str, _scope("team")]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, str_strip_whitespace=True
    )


class SlackSettings(Section):
    api_url: WebUrl = "https://slack.com/api/"
    """Another endpoint, for GovSlack, a proxy or tests."""
    host: str = "127.0.0.1"
    """The address to listen on for HTTP events. Put a proxy with TLS in front."""


class DiscordSettings(Section):
    guilds: Snowflakes = []
    """The servers whose members the bot answers."""
    roles: Snowflakes = []
    """If set, only members with one of these roles are answered."""
    tool_roles: Snowflakes = []
    """The roles that may have routines, helpers and the shell. By default nobody may."""
    api_url: WebUrl = "https://discord.com/api/v10"
    """Another endpoint, for a proxy or tests."""
    gateway_url: Annotated[str, _url("wss", "ws")] = "wss://gateway.discord.gg/"
    """Another gateway, for a proxy or tests."""


class Site(Section):
    host: str = "127.0.0.1"
    """The address to listen on. Put a proxy with TLS in front of any other."""
    port: int
    url: WebUrl | None = None
    """Where people reach it, if that is through a proxy."""

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.url or f"http://{host}:{self.port}").rstrip("/")


class ConsoleSettings(Site):
    port: int = Field(8420, gt=0, lt=65536)
    """The port of `scrubjay console`."""


class McpServerSettings(Site):
    port: int = Field(8421, gt=0, lt=65536)
    """The port of `scrubjay mcp --http`."""
    snapshot_bytes: int = Field(2500, ge=300)
    """The size of the notes that a coding agent gets when it connects."""


class MetricsSettings(Section):
    host: str = "127.0.0.1"
    """The address to listen on. Nothing there asks for a password."""
    port: int | None = Field(None, gt=0, lt=65536)
    """The port of `/health` and `/metrics`. Without it they are off."""


class McpSettings(Section):
    command: list[str] = []
    """A server to start, with its arguments. It speaks over its standard input and output."""
    env: dict[str, SecretStr] = {}
    """Variables for that command. It does not get Scrubjay's own."""
    url: WebUrl | None = None
    """A server to reach over HTTP, in place of `command`."""
    headers: dict[str, SecretStr] = {}
    """Headers for that URL, such as `Authorization`."""
    allow: list[str] = []
    """Tools that run without a person's approval; `*` for all."""
    trust_read_only: bool = False
    """Tools that the server marks as read-only run without approval."""

    @model_validator(mode="after")
    def _one_way_in(self) -> "McpSettings":
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        return self


class HelperSettings(Section):
    description: str
    """Tells the bot when to use this kind."""
    instructions: str = ""
    """Added to the helper's instructions."""
    tools: Annotated[list[Literal[ToolGroup, "browser", "video"]], BeforeValidator(_split)] = []
    """Its groups of tools. It can always read memory, and never write it."""
    model: str | None = None
    """In place of the bot's model."""
    needs: list[str] = []
    """Programs that must be installed for it to be offered. `a|b` means either."""


class WorkspaceSettings(Section):
    folder: Path | None = None
    """Holds the workspaces; `workspaces` in the home by default. Share it between machines."""
    network: bool = False
    """Lets the shell reach the network."""
    seconds: int = Field(120, gt=0)
    """The time that one command may take."""
    memory_mb: int = Field(1024, gt=0)
    """The memory that each of its processes may use."""
    disk_mb: int = Field(1024, gt=0)
    """The size of one workspace."""


class BotSettings(Section):
    instructions: str = ""
    """Added to the bot's instructions."""
    model: str | None = None
    """This bot's model, in place of `model`."""
    model_base_url: WebUrl | None = None
    """This bot's OpenAI-compatible server, in place of `model_base_url`."""
    model_api_key: SecretStr | None = None
    """The key of this bot's own server."""
    tools: Annotated[list[Literal[ToolGroup, "helpers", "routines"]], BeforeValidator(_split)] = [
        "progress",
        "web",
        "shell",
        "skills",
        "mcp",
        "helpers",
        "routines",
    ]
    """Its groups of tools besides memory: all by default."""
    mcp: dict[BotName, McpSettings] = {}
    """Its MCP servers."""
    slack_bot_token: SecretStr | None = None
    """`xoxb-…`. For the default bot, `SLACK_BOT_TOKEN`."""
    slack_app_token: SecretStr | None = None
    """`xapp-…`, for Socket Mode. For the default bot, `SLACK_APP_TOKEN`."""
    slack_signing_secret: SecretStr | None = None
    """For HTTP in place of Socket Mode. For the default bot, `SLACK_SIGNING_SECRET`."""
    slack_port: int = Field(3000, gt=0, lt=65536)
    """The port for this bot's HTTP events, at `/slack/events`."""
    discord_token: SecretStr | None = None
    """For the default bot, `DISCORD_TOKEN`."""


class Settings(Section):
    home: Path = Path("~/.scrubjay")
    """Data, settings and the Markdown folder. Not read from `config.toml`, which lives there."""
    redis_url: Annotated[str, _url("redis", "rediss", "unix")] | None = None
    """An outside Redis or Valkey. Without it Scrubjay runs its own."""
    redis_prefix: Annotated[str, _matching(r"[\w-]+", "a plain word")] = "scrubjay"
    """Starts every key, so that deployments can share a server."""

    model: str | None = None
    """`provider:name`, or a plain name with `model_base_url`. One provider key picks a default."""
    model_base_url: WebUrl | None = None
    """An OpenAI-compatible chat-completions server."""
    model_api_key: SecretStr | None = None
    """That server's key, if it needs one. `OPENAI_API_KEY` is used otherwise."""
    fallback_model: str | None = None
    """Takes over when the first model fails: `provider:name`, or a name on the same server."""
    model_timeout: float = Field(120, gt=0)
    """Seconds that a model may stay silent."""
    context_bytes: int = Field(160_000, ge=2000)
    """The size of a prompt, at about four bytes a token. Notes and history get 40% each."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face name or a folder with an ONNX sentence encoder; `none` for keywords only."""

    managers: Ids = []
    """Users, Slack user groups and Discord roles that approve shared notes. Default: the admins."""
    allow: Ids = []
    """Guests, outsiders and bots that are answered all the same."""
    trusted_bots: Ids = []
    """Bots whose posts may become proposals."""
    teams: dict[Team, Team] = {}
    """Joins teams: each key uses the notes of its value."""
    review_channels: dict[Team, Annotated[str, _scope("channel")]] = {}
    """Where each team's cards go, on either platform."""

    memory: bool = True
    """`false` turns memory off for everyone. The notes are kept."""
    history_days: int | None = Field(None, gt=0)
    """Messages older than this are deleted. By default they are kept."""
    quiet_seconds: float = Field(240, gt=0)
    """The silence after which a conversation is read and compacted. Caches last five minutes."""

    workers: int = Field(1, gt=0)
    """Worker processes that `scrubjay run` starts."""
    slots: int = Field(256, gt=0)
    """Turns that one worker runs at once."""
    person_rate: int = Field(300, gt=0)
    """Messages a minute from one person."""
    channel_rate: int = Field(1200, gt=0)
    """Messages a minute in one channel."""

    person_daily_tokens: int = Field(10_000_000, gt=0)
    """Tokens a day (UTC) for one person, background work included."""
    daily_tokens: int = Field(200_000_000, gt=0)
    """Tokens a day for everyone together."""

    console: ConsoleSettings = ConsoleSettings()
    mcp_server: McpServerSettings = McpServerSettings()
    metrics: MetricsSettings = MetricsSettings()
    workspaces: WorkspaceSettings = WorkspaceSettings()
    helpers: dict[BotName, HelperSettings] = {}
    slack: SlackSettings = SlackSettings()
    discord: DiscordSettings = DiscordSettings()
    bots: dict[BotName, BotSettings] = {}

    def bot(self, name: str) -> BotSettings:
        return self.bots.get(name) or BotSettings()

    def workspace(self, scope: str) -> Path:
        """The lasting folder of a person or a channel."""
        root = self.workspaces.folder or self.home / "workspaces"
        return root.expanduser().joinpath(*scope.split(":"))

    def require_platforms(self) -> None:
        if not self.has_platforms:
            raise Problem(
                "No platform is set up. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN; "
                "or try `scrubjay chat`."
            )

    @property
    def has_platforms(self) -> bool:
        return any(
            bot.slack_bot_token or bot.slack_app_token or bot.discord_token
            for bot in self.bots.values()
        )
