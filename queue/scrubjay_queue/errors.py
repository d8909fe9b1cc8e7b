"""The ways in which a turn ends early."""


class LeaseLost(Exception):
    """Another worker has the conversation now, so this one must write nothing more."""


class Postpone(Exception):
    """Free the slot and go on later. This does not count as a failed try."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"postponed for {seconds:g} s")
        self.seconds = seconds


class Parked(Exception):
    """The turn has left its conversation until someone answers the step that it waits for."""


class GiveUp(Exception):
    """Set the turn aside without further tries. People may be shown the message."""
