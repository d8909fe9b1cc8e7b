"""Skills: folders with a SKILL.md."""

from scrubjay.settings import Settings


def called(settings: Settings, name: str) -> str | None:
    """The instructions of the skill that a person calls by name, if there is one."""
    return None
