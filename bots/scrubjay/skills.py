"""Skills: folders with a SKILL.md in the Agent Skills format, under `skills` in the home."""

import codecs
import logging
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scrubjay.settings import Settings
from scrubjay_memory.errors import Refused

log = logging.getLogger(__name__)
# Seconds between looks at the folder, so that most turns touch no disk.
RESCAN = 1.0
_LARGEST = 1_000_000
_PARTS = re.compile(r"\s*(---[ \t]*\n.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


class _Frontmatter(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: str = Field(max_length=64, pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")
    description: str = Field(min_length=1, max_length=1024)
    hidden: bool = Field(False, alias="disable-model-invocation")


@dataclass(frozen=True)
class Skill:
    folder: Path
    description: str
    instructions: str
    # Only a person can call it.
    hidden: bool

    def read(self, file: str) -> str:
        """A text file in its folder. Neither `..` nor a symbolic link leads out of it."""
        relative = Path(file.replace("\\", "/"))
        with suppress(OSError, ValueError, RuntimeError):
            path = (self.folder / relative).resolve()
            dotted = any(part.startswith(".") for part in relative.parts)
            if not dotted and path.is_relative_to(self.folder.resolve()) and path.is_file():
                return _text(path)
        raise Refused("The skill has no such file.")


class _Shelf:
    def __init__(self, root: Path) -> None:
        self._root, self._looked = root, -float("inf")
        # By folder and version of its file. None for a broken one, which is thus logged once.
        self._versions: dict[tuple[str, int, int], Skill | None] = {}
        self._skills: dict[str, Skill] = {}

    def skills(self) -> dict[str, Skill]:
        if time.monotonic() - self._looked >= RESCAN:
            known = self._versions
            self._versions = {
                version: known[version] if version in known else _load(self._root / version[0])
                for version in self._scan()
            }
            self._skills = {name: skill for (name, *_), skill in self._versions.items() if skill}
            self._looked = time.monotonic()
        return self._skills

    def _scan(self) -> list[tuple[str, int, int]]:
        found = []
        with suppress(OSError), os.scandir(self._root) as folders:
            for folder in folders:
                with suppress(OSError):
                    file = Path(folder, "SKILL.md").stat()
                    # Unlike mtime, ctime also tells of a chmod, or a copy that keeps dates.
                    found.append((folder.name, file.st_ctime_ns, file.st_size))
        return sorted(found)


def installed(settings: Settings) -> dict[str, Skill]:
    """By name, in alphabetical order."""
    return _shelf(settings.home).skills()


def called(settings: Settings, name: str) -> str | None:
    """The instructions of the skill that a person calls by name, if there is one."""
    skill = installed(settings).get(name)
    return skill.instructions if skill else None


@cache
def _shelf(home: Path) -> _Shelf:
    return _Shelf(home / "skills")


def _load(folder: Path) -> Skill | None:
    try:
        return _parse(folder)
    except ValidationError as invalid:
        errors = invalid.errors()
        fault = "; ".join(f"{(e['loc'] or ['frontmatter'])[0]}: {e['msg']}" for e in errors)
    except (Refused, OSError) as error:
        fault = str(error)
    log.warning("Skipped %s. %s", folder / "SKILL.md", fault)
    return None


def _parse(folder: Path) -> Skill:
    import yaml  # late, since most homes have no skills

    parts = _PARTS.match(_text(folder / "SKILL.md"))
    if parts is None:
        raise Refused("It must start with a name and a description between two lines of ---.")
    try:
        # This loader makes only strings, so a skill can be named `no` or `404`.
        front = _Frontmatter.model_validate(yaml.load(parts[1], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise Refused(f"Its frontmatter is not YAML: {' '.join(str(error).split())}") from None
    if front.name != folder.name:
        raise Refused(f"Its name, {front.name}, must be that of its folder.")
    description = " ".join(front.description.split())
    return Skill(folder, description, parts[2].strip() or description, front.hidden)


def _text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _LARGEST:
        raise Refused("It must be a file of at most 1 MB.")
    wide = path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return path.read_text("utf-16" if wide else "utf-8-sig")
    except UnicodeError:
        raise Refused("It is not text in UTF-8.") from None
