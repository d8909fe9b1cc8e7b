"""The audience rule: a turn reads only what everyone who can see its reply may see."""

from collections.abc import Iterable
from dataclasses import dataclass

from scrubjay_memory.note import Note
from scrubjay_memory.scopes import Kind, bot_scope, kind_of, personal_scopes, user_scope


@dataclass(frozen=True)
class Audience:
    """Fixed from the turn's messages before the model runs."""

    bot: str
    authors: frozenset[str]
    # In a direct chat, the teams that the person belongs to; in a group, the channel's team.
    teams: tuple[str, ...]
    # The channel's scope. A direct chat has none.
    channel: str | None = None
    private: bool = True
    # True only when it is known that no guest or outsider can read here.
    members_only: bool = False
    # A manager has allowed team notes here all the same.
    team_allowed: bool = False
    # A manager lets the bot learn from this channel, or keeps it out.
    learning: bool = False
    kept_out: bool = False
    # Those of the authors who have memory off with this bot.
    memory_off: frozenset[str] = frozenset()
    # For each author, all the accounts that are linked to theirs.
    linked: tuple[tuple[str, ...], ...] = ()
    # Outside chat: further scopes of the one author, such as a project's.
    also_own: tuple[str, ...] = ()

    def accounts(self, author: str) -> tuple[str, ...]:
        return next((accounts for accounts in self.linked if author in accounts), (author,))

    @property
    def author(self) -> str | None:
        """The turn's one author, if there is just one."""
        return next(iter(self.authors)) if len(self.authors) == 1 else None

    @property
    def project(self) -> str | None:
        """Where a coding agent's notes on its repository go."""
        return next((scope for scope in self.also_own if kind_of(scope) == Kind.PROJECT), None)

    @property
    def uses_memory(self) -> bool:
        return bool(self.authors - self.memory_off)

    @property
    def reads_team(self) -> bool:
        return self.channel is None or self.members_only or self.team_allowed

    @property
    def history(self) -> str:
        """The scope that holds this conversation's messages."""
        return self.channel or self.project or user_scope(self.author or "")

    @property
    def personal(self) -> tuple[str, ...]:
        if self.author is None or not self.uses_memory:
            return ()
        own = personal_scopes(self.bot, self.accounts(self.author))
        return tuple(dict.fromkeys(own + self.also_own))

    @property
    def shared(self) -> tuple[str, ...]:
        teams = self.teams if self.reads_team else ()
        return (*teams, self.channel) if self.channel else teams

    @property
    def scopes(self) -> tuple[str, ...]:
        """The scopes that may be read whole, history included."""
        if not self.uses_memory:
            return ()
        return self.shared if self.channel else self.shared + self.personal

    def covers(self, scopes: Iterable[str]) -> bool:
        """Whether what was made from those scopes may be shown here."""
        return set(scopes) <= set(self.scopes)

    def may_read(self, note: Note) -> bool:
        if note.scope in self.scopes:
            return True
        return note.scope in self.personal and (
            note.about_me or note.origin.seen_in == self.channel
        )

    def target(self, kind: Kind, author: str, names_team: bool) -> str | None:
        """Where a note of this kind, from this author, would go."""
        if kind == Kind.USER:
            return user_scope(self.accounts(author)[0])
        if kind == Kind.BOT:
            return bot_scope(self.bot, self.accounts(author)[0])
        if kind == Kind.PROJECT:
            return self.project
        enclosed = self.private or not self.members_only
        if kind == Kind.CHANNEL or (self.channel and enclosed and not names_team):
            return self.channel
        return self.teams[0] if len(self.teams) == 1 else None
