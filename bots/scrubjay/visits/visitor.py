"""Who a visitor is in chat."""

from scrubjay.chat.events import LOCAL, Place
from scrubjay_memory import scopes
from scrubjay_memory.value import Value


class Visitor(Value, frozen=True):
    platform: str
    bot: str
    workspace: str = ""
    user: str

    @classmethod
    def at(cls, place: Place, user: str) -> "Visitor":
        return cls(platform=place.platform, bot=place.bot, workspace=place.workspace, user=user)

    @classmethod
    def named(cls, name: str, bot: str) -> "Visitor":
        """A local name, or an account such as slack:T1:U1."""
        key = name.removeprefix("user:") if ":" in name else f"{LOCAL}:{name}"
        _, platform, *workspace, user = scopes.parse(f"user:{key}").split(":")
        return cls(platform=platform, bot=bot, workspace="".join(workspace), user=user)

    @property
    def account(self) -> str:
        return self.place("").account(self.user)

    def place(self, client: str, project: str = "") -> Place:
        """As private as their direct chat, but no channel that the platform knows."""
        return Place(
            platform=self.platform,
            bot=self.bot,
            workspace=self.workspace,
            channel=f"visit-{self.user}",
            thread=project,
            direct=True,
            client=client,
            project=project,
        )
