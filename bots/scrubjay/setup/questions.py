"""Asks at a terminal, or reads an answer a line from a pipe."""

import re
import sys
from collections.abc import Sequence
from getpass import getpass


def ask(question: str, default: str = "") -> str:
    return _read(f"{question} [{default}]: " if default else f"{question}: ") or default


def ask_secret(question: str) -> str:
    # A stray character would be refused by the HTTP client, in words that quote the secret.
    while not re.fullmatch("[!-~]*", answer := _read(f"{question}: ", hide=True)):
        print("That holds a space or an unusual character. Copy it again.")
    return answer


def choose(question: str, options: Sequence[str]) -> str:
    """An option, given by its name or its start; empty if the person skips."""
    while answer := ask(f"{question} ({', '.join(options)}; Enter skips)").lower():
        if chosen := [option for option in options if option.startswith(answer)]:
            return chosen[0]
        print(f"Answer with one of: {', '.join(options)}.")
    return ""


def agree(question: str) -> bool:
    while (answer := _read(f"{question} [y/N] ").lower()) not in ("y", "yes", "n", "no", ""):
        print("Answer y or n.")
    return answer.startswith("y")


def _read(prompt: str, hide: bool = False) -> str:
    if sys.stdin is None:
        raise EOFError
    if sys.stdin.isatty():
        return (getpass if hide else input)(prompt).strip()
    # Not getpass, which would read the terminal in place of the pipe.
    print(prompt, flush=True)
    if not (line := sys.stdin.buffer.readline()):
        raise EOFError
    return line.decode("utf-8-sig", errors="replace").strip()
