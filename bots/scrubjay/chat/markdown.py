"""Rewrites the Markdown that the platforms cannot show: tables, rules and deep headings."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.cells import cell_len

_PARSER = MarkdownIt().enable("table")
_SUSPECT = re.compile(r"\||^\s*(?:####|[-*_]{3})", re.MULTILINE)


def for_chat(text: str) -> str:
    if not _SUSPECT.search(text):
        return text
    lines, tokens = text.split("\n"), _PARSER.parse(text)
    for position, token in reversed(list(enumerate(tokens))):
        if token.map is None or token.level > 0:
            continue
        start, end = token.map
        if token.type == "table_open":
            lines[start:end] = ["```", *_aligned(_rows(tokens, position)), "```"]
        elif token.type == "hr":
            lines[start:end] = ["─" * 12]
        elif token.type == "heading_open" and token.tag > "h3":
            lines[start:end] = [f"**{tokens[position + 1].content}**"]
    return "\n".join(lines)


def _rows(tokens: list[Token], position: int) -> list[list[str]]:
    rows: list[list[str]] = []
    while (token := tokens[position := position + 1]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(_plain(token).replace("```", "'''"))
    return rows


def _plain(cell: Token) -> str:
    words, target = "", ""
    for part in cell.children or []:
        if part.type == "link_open":
            target = str(part.attrs["href"])
        words += (
            f" ({target})" if part.type == "link_close" and target not in words else part.content
        )
    return words


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [min(60, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return [
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
