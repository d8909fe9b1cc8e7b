"""The backup file: a zip of a manifest, the store's keys as JSON Lines, and files."""

import os
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile, ZipInfo

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from scrubjay.errors import Problem
from scrubjay_memory.database import FORMAT
from scrubjay_memory.scopes import is_scope

MANIFEST, KEYS = "scrubjay.json", "keys.jsonl"
SETTINGS = ("config.toml", ".env")
_WIDTHS = {"string": 1, "list": 1, "set": 1, "hash": 2, "zset": 2}


class Format(BaseModel):
    """All that a later format promises to keep."""

    format: int


class Manifest(Format):
    at: AwareDatetime
    members: int


class Part(BaseModel, ser_json_bytes="utf8"):
    """A key, or some rows of a large one. Unlike a dump, any server can take it."""

    key: str = Field(pattern=r"^[amq]:")
    type: Literal["string", "list", "set", "hash", "zset", "stream"]
    # In milliseconds since 1970.
    expires: int = 0
    rows: list[list[bytes]] = Field(min_length=1)

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        width = _WIDTHS.get(self.type)
        if any(len(row) != width if width else len(row) % 2 == 0 for row in self.rows):
            raise ValueError(f"the rows of {self.key} are not those of a {self.type}")
        return self

    def line(self) -> bytes:
        try:
            return f"{self.model_dump_json(exclude_defaults=True)}\n".encode()
        except ValueError:  # not text
            return f"{_Binary(**dict(self), base64=True).model_dump_json()}\n".encode()


class _Binary(Part, ser_json_bytes="base64", val_json_bytes="base64"):
    base64: bool


def parts(archive: ZipFile) -> Iterator[Part]:
    with archive.open(KEYS) as lines:
        for line in lines:
            yield (_Binary if line.endswith(b'"base64":true}\n') else Part).model_validate_json(
                line
            )


def files(archive: ZipFile) -> dict[tuple[str, ...], ZipInfo]:
    """By the parts of their paths, which are percent-encoded as they need not be text."""
    return {
        tuple(unquote(info.filename, errors="surrogateescape").split("/")): info
        for info in archive.infolist()
        if info.filename not in (MANIFEST, KEYS)
    }


def mode_of(info: ZipInfo) -> int:
    return info.external_attr >> 16


def open_checked(path: Path) -> tuple[ZipFile, Manifest]:
    """Reads every byte, so that a restore never starts on a file that it cannot finish."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    try:
        if not is_zip or MANIFEST not in (archive := ZipFile(path)).namelist():
            raise Problem(f"{path} is not a Scrubjay backup. Nothing was changed.")
        if (found := Format.model_validate_json(archive.read(MANIFEST)).format) != FORMAT:
            raise Problem(
                f"{path} has format {found}, and this Scrubjay reads format {FORMAT}. "
                "Upgrade Scrubjay; nothing was changed."
            )
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        if len(archive.namelist()) != manifest.members or archive.testzip():
            raise BadZipFile("its contents do not match their checksums")
        _check_paths(files(archive))
        for _ in parts(archive):
            pass
    except (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError) as error:
        reason = str(error).splitlines()[:1] or ["it ends early"]
        raise Problem(
            f"{path} is damaged or cut short ({reason[0]}). Use another copy; nothing was changed."
        ) from None
    return archive, manifest


def _check_paths(members: dict[tuple[str, ...], ZipInfo]) -> None:
    folders = {path for path, info in members.items() if stat.S_ISDIR(mode_of(info))}
    for path, info in members.items():
        if path == ("skills",) or (path[:-1] == ("workspaces",) and is_scope(path[-1])):
            fits = path in folders
        elif len(path) == 1:
            fits = path[0] in SETTINGS and stat.S_ISREG(mode_of(info))
        else:  # only ever in a real folder, so nothing is written through a link
            fits = path[:-1] in folders and path[-1] not in ("", os.curdir, os.pardir)
        if not fits:
            raise BadZipFile(f"{info.filename!r} does not belong in it")
