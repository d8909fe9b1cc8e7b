"""Tries answers out as settings, and saves those that work in the home's `.env`."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any, TypeVar

from dotenv import dotenv_values, set_key
from pydantic import SecretStr

from scrubjay.configuration import load_settings
from scrubjay.settings import DEFAULT_BOT, Settings
from scrubjay.setup.questions import ask_secret
from scrubjay.setup.report import explain

Found = TypeVar("Found")
Check = Callable[[Settings], Coroutine[Any, Any, Found]]


class Answers:
    """A trial goes through the environment, where the providers' SDKs look for their keys."""

    def __init__(self, bot: str) -> None:
        self.bot = bot
        shell = dict(os.environ)
        self.settings = load_settings()
        self.file = self.settings.home / ".env"
        nearby = Path(".env")
        own = nearby.resolve() == self.file.resolve()
        self._stronger = ({} if own else dotenv_values(nearby, encoding="utf-8-sig")) | shell
        self._accepted: dict[str, str] = {}

    def variable(self, setting: str) -> str:
        name = setting if self.bot == DEFAULT_BOT else f"scrubjay_bots__{self.bot}__{setting}"
        return name.upper()

    def attempt(self, values: Mapping[str, str], check: Check[Found]) -> Found | None:
        """What the check found; or None, once the cause of its failure has been shown."""
        before = dict(os.environ)
        try:
            os.environ.update(self._accepted | dict(values))
            found = asyncio.run(check(load_settings()))
        except Exception as error:
            print(explain(error))
            return None
        finally:
            os.environ.clear()
            os.environ.update(before)
        self.accept(values)
        return found

    def accept(self, values: Mapping[str, str]) -> None:
        self._accepted |= values

    def credential(self, setting: str, question: str, check: Check[Found]) -> Found | None:
        """Asks until the check passes. None if the person skips."""
        held: SecretStr | None = getattr(self.settings.bot(self.bot), setting)
        current = held.get_secret_value() if held else ""
        while True:
            enter = "keeps the one that is set" if current else "skips"
            if not (secret := ask_secret(f"{question} (Enter {enter})") or current):
                return None
            if (found := self.attempt({self.variable(setting): secret}, check)) is not None:
                return found
            current = ""

    def discard(self) -> None:
        """Half of a platform's settings would keep `scrubjay run` from starting."""
        self._accepted = {}
        print("Skipped; nothing of it was saved.")

    def save(self) -> None:
        """An empty value switches off one that is set, and is otherwise left out."""
        values, self._accepted = self._accepted, {}
        values = {name: value for name, value in values.items() if value or os.environ.get(name)}
        self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self.file.resolve()  # a link to a file of secrets stays a link
        file.touch(mode=0o600)
        file.chmod(0o600)
        for name, value in values.items():
            set_key(file, name, value)
        os.environ.update(values)
        self.settings = load_settings()
        print(f"Saved in {self.file}.")
        for name, value in values.items():
            if self._stronger.get(name) not in (None, value):
                print(f"{name} is also set in your shell or ./.env, which wins. Remove it there.")
