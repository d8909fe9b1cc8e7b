"""The doctor's lines: one for each check."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrubjay.errors import Problem
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import printable
from scrubjay_memory.secrets import blank


class Report:
    def __init__(self) -> None:
        self.failures = 0

    @contextmanager
    def check(self, subject: str) -> Iterator[Callable[[str], None]]:
        """Yields the way to pass. Whatever the block raises is its failure, and goes no further."""
        try:
            yield lambda found: _line("ok", subject, found)
        except BrokenPipeError:
            raise
        except Exception as error:
            self.failures += 1
            _line("FAIL", subject, explain(error))

    def skip(self, subject: str, why: str) -> None:
        _line("skip", subject, why)


def explain(error: Exception) -> str:
    if isinstance(error, Problem | Refused):
        return str(error)
    # Such as a proxy's page where an API's answer was expected.
    cause = blank(str(error))[:200].rstrip(".") or type(error).__name__
    return f"The check could not finish ({cause}). Check the address in the settings and try again."


def _line(mark: str, subject: str, text: str) -> None:
    print(f"{mark:<5}{subject}: {' '.join(printable(text).split())}", flush=True)
