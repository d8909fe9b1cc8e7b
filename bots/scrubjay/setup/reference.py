"""Prints docs/settings.md: `python -m scrubjay.setup.reference > docs/settings.md`."""

import json
from collections.abc import Iterator
from importlib.resources import files
from typing import get_args, get_origin

from pydantic.fields import FieldInfo

from scrubjay.settings import Section, Settings


def reference() -> str:
    opening = (files("scrubjay.setup") / "reference.md").read_text("utf-8")
    return "\n".join([opening, *_tables(Settings, ())])


def _tables(section: type[Section], path: tuple[str, ...]) -> Iterator[str]:
    yield f"## `[{'.'.join(path)}]`\n" if path else "## Top level\n"
    yield "| Key | Variable | Default | Meaning |\n| --- | --- | --- | --- |"
    inner: list[str] = []
    for name, field in section.model_fields.items():
        is_table = get_origin(field.annotation) is dict
        kind = get_args(field.annotation)[1] if is_table else field.annotation
        if isinstance(kind, type) and issubclass(kind, Section):
            inner += _tables(kind, (*path, name, "NAME") if is_table else (*path, name))
            continue
        variable = "none" if is_table else f"`SCRUBJAY_{'__'.join((*path, name)).upper()}`"
        meaning = " ".join((field.description or "").split()).replace("|", r"\|")
        yield f"| `{name}` | {variable} | {_default(field)} | {meaning} |"
    yield ""
    yield from inner


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, "", [], {}) else f"`{json.dumps(value, default=str)}`"


if __name__ == "__main__":
    print(reference(), end="")
