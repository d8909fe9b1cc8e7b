"""MEMORY.md and archive.md: a note a line, among whatever headings people have added.

The last line holds the file's revision. It tells a save from an editor that had an older
revision open, and its absence tells a file that is only half saved.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scrubjay_memory.change import Change
from scrubjay_memory.note import Note
from scrubjay_memory.secrets import blank

_FOOTER = re.compile(r"^<!-- Scrubjay [^\n]*revision (\d+)\. -->[ \t]*(?:\n|\Z)", re.MULTILINE)
_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d{1,4}[.)])(?:[ \t]+|$)")
_NOT_A_NOTE = re.compile(
    r"\s*(?:#{1,6}(?:\s|$)|<!--|%%|```|~~~|(?:[-*_=]\s*){3,}$|\*\*[^*]+\*\*:?$|$)"
)
_FENCE = re.compile(r"\s*(?:```|~~~)")
# An editor's preview would fetch an image, or run HTML, that someone put in a note.
_LIVE = re.compile(r"(?<=!)(?=\[)|(?=<[A-Za-z/!])")
_ESCAPED = re.compile(r"(?<=!)\\(?=\[)|\\(?=<[A-Za-z/!])")


@dataclass
class Line:
    """`words` is empty for a heading, or anything else that is not a note."""

    raw: str
    words: str = ""
    bullet: str = "- "


def footer(revision: int) -> str:
    return f"<!-- Scrubjay keeps this file in step. Keep this line: revision {revision}. -->\n"


def split_footer(text: str) -> tuple[str, int | None]:
    found = _FOOTER.search(text)
    return (_FOOTER.sub("", text), int(found[1])) if found else (text, None)


def escape(text: str) -> str:
    return _LIVE.sub(r"\\", text)


def unescape(text: str) -> str:
    return _ESCAPED.sub("", text)


def topic_file(note: Note) -> str:
    slug = re.sub(r"[\W_]+", "-", note.line.lower())[:40].strip("-")
    return f"memory/{note.topic or f'{slug}-{note.id[:6]}'}.md"


def words_for(note: Note) -> str:
    if not note.is_topic:
        return escape(note.text)
    title = re.sub(r"[\[\]<>\\]", "", note.line)
    return f"[{title}]({topic_file(note).replace(' ', '%20')})"


def parse(body: str) -> list[Line]:
    lines: list[Line] = []
    for raw, verbatim in _marked(body.rstrip("\n").split("\n") if body.strip() else []):
        bullet = _BULLET.match(raw)
        if verbatim or _NOT_A_NOTE.match(raw):
            lines.append(Line(raw))
        elif not bullet and raw[0].isspace() and lines and lines[-1].words:  # a wrapped line
            lines[-1].raw += f"\n{raw}"
            lines[-1].words += f" {' '.join(raw.split())}"
        else:
            words = " ".join(raw[bullet.end() if bullet else 0 :].split())
            lines.append(Line(raw, words, bullet[0] if bullet else "- "))
    return lines


def render(
    lines: list[Line], notes: Mapping[str, Note], places: Mapping[str, str], revision: int
) -> str:
    """`places` says which note stands where each line's words stood. Other notes go last."""
    left, out = dict(notes), []
    for line in lines:
        if not line.words:
            out.append(blank(line.raw))
        elif note := left.pop(places.get(line.words, ""), None):
            words = words_for(note)
            out.append(line.raw if words == line.words else line.bullet + words)
    body = "\n".join(out).rstrip()
    gap = "\n" if _BULLET.match(body.rpartition("\n")[2]) else "\n\n"
    added = "\n".join(f"- {words_for(note)}" for note in left.values())
    return f"{(body + gap + added).strip(chr(10))}\n\n{footer(revision)}"


def log_line(change: Change) -> str:
    """Without any note's text, which must be free to go when the note is forgotten."""
    counts = {"wrote": change.added, "removed": change.removed, "archived": change.archived}
    parts = [f"{verb} {len(notes)}" for verb, notes in counts.items() if notes]
    parts += [f"approved by {change.approved_by}"] * bool(change.approved_by)
    what = f"{change.action} for {change.actor or 'upkeep'}"
    return f"- {change.at:%H:%M} UTC, {what}: {', '.join(parts)}. Change {change.id}."


def _marked(rows: list[str]) -> Iterator[tuple[str, bool]]:
    """Each row, and whether it is in front matter or a code block."""
    front = rows.index("---", 1) if rows[:1] == ["---"] and "---" in rows[1:] else -1
    fences = [number for number, row in enumerate(rows) if _FENCE.match(row)]
    paired, in_code = set(fences[: len(fences) // 2 * 2]), False  # a lone one hides nothing
    for number, row in enumerate(rows):
        fence = number in paired
        yield row, number <= front or in_code or fence
        in_code ^= fence
