"""What a test sees of either chat platform: posts, modals and injected faults."""

import itertools
import time
from dataclasses import dataclass, field

from .server import Refusal, Server, hang_up
from .waiting import until

ANSWER_WITHIN = 3  # Seconds that both platforms allow for an ack, a callback or a trigger.


@dataclass
class Said:
    id: str
    channel: str
    thread: str | None
    text: str
    events: list = field(default_factory=list, repr=False)
    prefix: str = field(default="", repr=False)  # The mention before `text`, which edits keep.


@dataclass
class Post:
    id: str
    channel: str
    thread: str | None = None
    text: str = ""
    buttons: dict = field(default_factory=dict)
    only_for: str | None = None
    files: dict = field(default_factory=dict, repr=False, kw_only=True)  # Bytes by name.
    delivery: str | None = None
    edits: int = 0
    deleted: bool = False
    raw: dict = field(default_factory=dict, repr=False)
    at: float = field(default_factory=time.perf_counter, repr=False)
    # Every button ever shown: a stale screen can click one that an edit has removed.
    offered: dict = field(default_factory=dict, repr=False)
    edited_at: float | None = field(default=None, repr=False)

    def edited(self):
        self.edits, self.edited_at = self.edits + 1, time.perf_counter()


@dataclass
class Modal:
    user: str
    title: str
    initial: str
    raw: dict = field(repr=False)


def nested(value):
    """Every object inside a JSON value, in reading order."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from nested(item)


class Chat(Server):
    def __init__(self, validate=True):
        super().__init__(validate)
        self.posts, self.modals, self.calls = [], [], []
        self.working = []  # (channel, on) for each sign that the bot is, or has stopped, working.
        self.on_post = self.fault = None
        self.retry_after = 1
        self.echo = True  # Both platforms send the bot its own messages as events.

    async def mention(self, user, channel, text, thread=None, **extras):
        prefix = f"<@{self.bot_id}> "
        said = await self.say(user, channel, prefix + text, thread, **extras)
        said.text, said.prefix = text, prefix
        return said

    async def posted(self, containing, channel=None, after=0, timeout=20):
        def match():
            for post in itertools.islice(self.posts, after, None):
                if containing in post.text and channel in (None, post.channel, post.thread or ""):
                    return post
            return None

        try:
            return await until(match, timeout)
        except TimeoutError:
            latest = self.posts[after:][-10:]
            raise TimeoutError(f"No post contains {containing!r}. Latest: {latest}") from None

    def record(self, post):
        self.posts.append(post)
        if self.on_post:
            self.on_post(post)

    def under_fault(self, kind, request, respond):
        """Return `respond()`, unless the test injects a fault into this kind of call."""
        fault = self.fault(kind) if kind and self.fault else None
        if fault in ("429", "500"):
            raise Refusal(0, "injected fault", status=int(fault), expected=True)
        if fault == "drop_after":
            respond()
        return hang_up(request) if fault else respond()
