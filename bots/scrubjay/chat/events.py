"""What adapters put into inboxes."""

from datetime import UTC, datetime
from enum import StrEnum

from pydantic import AwareDatetime, BaseModel, Field

from scrubjay_memory.value import Value

LOCAL = "local"
# The route of what local people's visits leave for later. Every worker serves it.
VISITS = "visits"


def now() -> datetime:
    return datetime.now(UTC)


def route(platform: str, bot: str) -> str:
    """Workers serve the routes whose credentials they have. The terminal needs none."""
    return platform if platform == LOCAL else f"{platform}.{bot}"


def native_id(key: str) -> str:
    """The platform's own id, from the key of a person, a channel or a message."""
    return key.rpartition(":")[2]


class Place(Value, frozen=True):
    platform: str
    bot: str
    # The Slack workspace or the Discord server. A Discord direct chat has none.
    workspace: str = ""
    channel: str
    thread: str = ""
    # A private thread is a channel of its own.
    private_thread: bool = False
    direct: bool = False
    # Slack's Home tab: direct, and showing only the last post.
    home: bool = False
    # For a visit: the coding agent or the console, and the repository that the agent works in.
    client: str = ""
    project: str = ""

    @property
    def conversation(self) -> str:
        start = f"{route(self.platform, self.bot)}:{self.workspace}"
        if self.platform == LOCAL:
            start = f"{VISITS if self.client else LOCAL}:{self.bot}"
        return f"{start}:{self.channel}:{self.thread}"

    @property
    def upkeep(self) -> str:
        """Background work has an inbox of its own, so that no reply waits for it."""
        return f"{self.conversation}:upkeep"

    @property
    def channel_scope(self) -> str:
        channel = self.thread if self.private_thread else self.channel
        return f"channel:{self.platform}:{self.workspace}:{channel}"

    @property
    def team_scope(self) -> str:
        """Before the settings join it to another."""
        return f"team:{self.platform}:{self.workspace}".rstrip(":")

    def message_id(self, native: str) -> str:
        """Slack's ids are unique only within a channel."""
        within = f"{self.workspace}:{self.channel}:" if self.platform == "slack" else ""
        return f"{self.platform}:{within}{native}"

    def account(self, user: str) -> str:
        """The key of a person who is seen here. Only Slack's ids depend on the workspace."""
        workspace = f"{self.workspace}:" if self.platform == "slack" else ""
        return f"{self.platform}:{workspace}{user}"


class Kind(StrEnum):
    MESSAGE = "message"
    # A slash command, or a click: every button stands for a command. Only its author saw it.
    COMMAND = "command"
    # Said in a group, and not to the bot.
    OVERHEARD = "overheard"
    EDITED = "edited"
    DELETED = "deleted"
    # Timers: a conversation has gone quiet; proposals have waited for a day.
    QUIET = "quiet"
    REMINDER = "reminder"
    # More timers: a routine is due; a draft was not approved in time.
    ROUTINE = "routine"
    LAPSED = "lapsed"
    # To a helper, and back from it.
    TASK = "task"
    CALLED_OFF = "called-off"
    REPORT = "report"
    # A post that a visit has made, such as a card.
    RELAYED = "relayed"


class File(BaseModel, frozen=True):
    id: str
    name: str
    type: str
    size: int
    url: str


class Event(Value, frozen=True):
    kind: Kind = Kind.MESSAGE
    # Unique within the platform and the same in every redelivery.
    id: str
    place: Place
    user: str = ""
    text: str = ""
    at: AwareDatetime = Field(default_factory=now)
    link: str = ""
    from_bot: bool = False
    # The platform's handle for answering a command privately.
    reply_to: str = ""
    # The message whose button was clicked.
    clicked: str = ""
    # The id of another message that this one is about.
    about: str = ""
    had_secret: bool = False
    files: tuple[File, ...] = ()
    forwarded: str = ""
    # For a task, which a model wrote: the links that people or results had given it.
    links: tuple[str, ...] = ()
    # For a report: the notes that it gives away, so that it goes if they are forgotten.
    repeats: tuple[str, ...] = ()
    # And the scopes that went into it, all of which its conversation must still be able to read.
    scopes: tuple[str, ...] = ()
    # Caught up so long after it was sent that an answer may no longer be wanted.
    late: bool = False

    @property
    def stands_alone(self) -> bool:
        """Said in a channel, outside any thread that was there before it."""
        return not self.place.thread or (
            self.place.platform == "slack" and self.id == self.place.message_id(self.place.thread)
        )
