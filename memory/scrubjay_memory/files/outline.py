"""Finds the notes in Markdown, or in a list pasted from another assistant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from scrubjay_memory.note import LONGEST_LINE

_BULLET = re.compile(r"(\s*)(?:[-*+•◦▪·–]|\d{1,4}[.)])(?:\s+(?:\[[ xX]\]\s+)?|$)")
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)|\*\*([^*]+?):?\*\*:?$")
_RULE = re.compile(r"\s*(?:[-*_=]\s*){3,}$")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_FRONT_MATTER = re.compile(r"---\n(?:[\w-]+:.*\n(?:[ -].*\n)*?)+?---\n")
_TABLE = re.compile(r"(?m)^\|.*\n\|[ :|-]*\n(?:\|.*\n?)+")
_CELL_END = re.compile(r"(?<!\\)\|")
_BLOCK_ID = re.compile(r" \^[a-z0-9]{10}$")


@dataclass
class Item:
    line: int
    text: str
    heading: str
    indent: int | None  # None for a line that is not a list item


def items_in(text: str) -> Iterator[Item]:
    """Each list item, plain line and code block is a note. Headings and lead-ins are not."""
    items = list(_raw_items(_lines(text)))
    for item, following in zip(items, [*items[1:], None], strict=False):
        leads_in = (
            item.text.endswith(":")
            and following is not None
            and (item.indent is None or (following.indent or 0) > item.indent)
        )
        if item.text and not leads_in:
            yield item


def _lines(text: str) -> list[str]:
    text = re.sub(r"\r\n?", "\n", text)
    front = _FRONT_MATTER.match(text)
    text = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    text = re.sub(r"(?m)^<!--(?s:.{0,2000}?)-->", lambda c: "\n" * c[0].count("\n"), text)
    lines = [line.rstrip() for line in _TABLE.sub(_as_list, text).split("\n")]
    # Assistants hand their list over in a code block, often with a sentence around it.
    fences = [number for number, line in enumerate(lines) if _FENCE.match(line)]
    if len(fences) == 2 and not any(map(_BULLET.match, lines[: fences[0]] + lines[fences[1] :])):
        inside = lines[fences[0] + 1 : fences[1]]
        if lines[fences[0]].strip("`~ ") in ("", "text", "markdown", "md", "plaintext"):
            return [""] * (fences[0] + 1) + inside + [""] + lines[fences[1] + 1 :]
    return lines


def _as_list(table: re.Match[str]) -> str:
    """An item for each row, with the columns' names, and on the row's own line."""
    names, _, *rows = (_CELL_END.split(line.strip().strip("|")) for line in table[0].splitlines())
    items = (
        "; ".join(
            f"{n.strip()}: {cell.strip()}".lstrip(": ")
            for n, cell in zip_longest(names, row, fillvalue="")
            if cell.strip()
        )
        for row in rows
    )
    return "\n\n" + "".join(f"- {item}\n" for item in items)


def _raw_items(lines: list[str]) -> Iterator[Item]:
    heading, in_code = "", False
    parents: list[Item] = []
    last: Item | None = None
    for number, line in enumerate(lines, 1):
        line = _BLOCK_ID.sub("", line)
        fence = bool(_FENCE.match(line))
        underlined = number < len(lines) and re.fullmatch(r"={3,}|-{3,}", lines[number])
        if last and (in_code or fence):
            last.text += f"\n{line}"
        elif not line.strip() or _RULE.match(line):
            last = last if last and last.text.endswith(":") else None
        elif bullet := _BULLET.match(line):
            indent = len(bullet[1].expandtabs(4))
            parents = [parent for parent in parents if (parent.indent or 0) < indent]
            # A nested item means little without what it is nested under.
            context = f"{parents[-1].text.rstrip(':.')[:LONGEST_LINE]}: " if parents else ""
            words = line[bullet.end() :]
            yield (last := Item(number, words and context + words, heading, indent))
            parents.append(last)
        elif (title := _HEADING.match(line)) or underlined:
            heading, last, parents = (title[1] or title[2] or "") if title else line, None, []
        elif last and _continues(last, line):
            last.text += f" {line.strip()}"
        else:
            yield (last := Item(number, line.strip(), heading, None))
            parents = []
        in_code ^= fence


def _continues(item: Item, line: str) -> bool:
    """A wrapped line, as opposed to the next fact of a list without bullets."""
    if item.indent is not None and line[0].isspace():
        return True
    return len(item.text) > 50 and item.text[-1] not in ".!?:" and line.lstrip()[0].islower()
