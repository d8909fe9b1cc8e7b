"""Turns HTML into text that keeps its links, and cuts long text into parts."""

import re
from html.parser import HTMLParser

from yarl import URL

from scrubjay.tools.addresses import absolute_link
from scrubjay_memory.errors import Refused

# Under the limit on a tool's result, with room for a heading.
PART = 15_000
_UNSEEN = {"script", "style", "svg", "template", "iframe"}
_BLOCK = re.compile(
    "address|article|aside|blockquote|br|d[dlt]|details|div|figure|footer|form|h[1-6r]|header"
    "|li|main|nav|[ou]l|option|p|pre|section|table|title|tr"
)
_MARKS = {"li": "- ", "td": " | ", "th": " | "} | {f"h{n}": f"{'#' * n} " for n in range(1, 7)}


def html_text(html: str, url: URL) -> str:
    page = _Page(url)
    # A last tag flushes the text. close() takes quadratic time on broken markup.
    page.feed(f"{html}<p>")
    lines = (line.rstrip() for line in "".join(page.pieces).splitlines())
    return "\n".join(filter(None, lines))


def part_of(text: str, number: int) -> str:
    """Parts end at a line or a space where they can, which keeps links whole."""
    parts, start = [], 0
    while start < len(text):
        end = start + PART
        if end < len(text):
            breaks = (text.rfind(mark, start + PART // 2, end) + 1 for mark in "\n ")
            end = next(filter(None, breaks), end)
        parts.append(text[start:end])
        start = end
    if number > max(1, len(parts)):
        raise Refused(f"The last part is {max(1, len(parts))}.")
    if len(parts) > 1:
        return f"[Part {number} of {len(parts)}]\n{parts[number - 1]}"
    return text or "(no text)"


class _Page(HTMLParser):
    def __init__(self, url: URL) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self._url, self._link = url, ""
        self._unseen = self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        if self._unseen:
            return
        self._preformatted += tag == "pre"
        self._add("\n" * bool(_BLOCK.fullmatch(tag)) + _MARKS.get(tag, ""))
        attributes = {name: value or "" for name, value in attrs}
        target = attributes.get("href", "#")
        if tag == "a" and not target.startswith("#"):
            self._link = absolute_link(self._url, target) or ""
        elif tag == "base":
            self._url = URL(absolute_link(self._url, target) or self._url)
        elif tag == "img" and attributes.get("alt"):
            self.handle_data(f"[{attributes['alt']}]")

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen -= tag in _UNSEEN
        elif tag == "a" and self._link:
            self._add(f" <{self._link}>")
            self._link = ""
        elif _BLOCK.fullmatch(tag):
            self._preformatted = max(0, self._preformatted - (tag == "pre"))
            self._add("\n")

    def handle_data(self, data: str) -> None:
        if not self._preformatted:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.pieces[-1][-1].isspace() else data
        if not self._unseen:
            self._add(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """As browsers do. Older Pythons raise on `<![` and an unknown word."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _add(self, text: str) -> None:
        if text:
            self.pieces.append(text)
