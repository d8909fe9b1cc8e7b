"""Runs the benchmarks and prints their tables. docs/benchmarks.md has the methods."""

import argparse
import inspect
import sys
from pathlib import Path

import uvloop

from benchmarks import console, interfaces, load, queue, recall, replies, search, soak

USUAL = (replies.replies, load.load, queue.queue, interfaces.interfaces, console.console)
LONG = (replies.context, load.cost, search.search, recall.recall, soak.soak)


def main():
    parts = {part.__name__: part for part in (*USUAL, *LONG)}
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [part.__name__ for part in USUAL]
    parser.add_argument("parts", nargs="*", default=usual, help=f"any of: {' '.join(parts)}")
    parser.add_argument("--nanobot", help="a Python with nanobot-ai")
    parser.add_argument("--temporal", help="the temporal program")
    parser.add_argument("--temporal-python", default=sys.executable, help="one with temporalio")
    parser.add_argument("--mem0", type=Path, help="a Python with mem0ai and fastembed")
    parser.add_argument("--data", type=Path, default=recall.DATA, help="the recall sets")
    parser.add_argument("--minutes", type=float, default=20, help="of the soak")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for name in options.parts:
        print(f"\n## {name}")
        if inspect.iscoroutine(running := parts[name](options)):
            uvloop.run(running)


main()
