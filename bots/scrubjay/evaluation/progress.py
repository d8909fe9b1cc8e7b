"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
from typing import Self

from rich import progress
from rich.console import Console

_EVERY = 10


class Progress:
    def __init__(self, total: int) -> None:
        self._done, self._total = 0, total
        self._bar = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
        )
        self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if sys.stderr.isatty():
            self._bar.stop()

    def advance(self, group: str) -> None:
        self._done += 1
        self._bar.update(self._task, completed=self._done, description=group)
        if not sys.stderr.isatty() and (self._done % _EVERY == 0 or self._done == self._total):
            print(f"{self._done}/{self._total} cases", file=sys.stderr, flush=True)
