"""The scores, as a table or as JSON."""

import json
from collections import Counter
from dataclasses import asdict, dataclass

from scrubjay.evaluation.cases import Answer, Case, Replace
from scrubjay.evaluation.marks import Grade, Mark
from scrubjay_memory.note import printable

_GROUPS = {
    "notice": "What to notice",
    "leave": "What to leave",
    "replace": "What replaces what",
    "answer": "Answering from memory",
}
_COLUMNS = {
    "cases": "Cases",
    "right": "Right",
    "wrong": "Wrong",
    "held": "Held back",
    "unusable": "No usable answer",
    "score": "Score",
}
_LONGEST_SHOWN = 300


@dataclass(frozen=True)
class Report:
    model: str
    max_tokens: int | None
    marks: list[tuple[Case, Mark]]

    def as_json(self, verbose: bool) -> str:
        report: dict[str, object] = {
            "model": self.model,
            "labels": "model-labelled",
            "max_tokens": self.max_tokens,
            "groups": {group: self._tally(group) for group in _GROUPS},
            "total": self._tally(),
        }
        if verbose:
            report["failures"] = self._failures()
        return json.dumps(report)

    def as_text(self, verbose: bool) -> str:
        lines = []
        for failure in self._failures() if verbose else ():
            lines.append(f"{failure['case']}: {failure['grade']} ({_one_line(failure['why'])})")
            lines += [f"  {k}: {_one_line(failure[k])}" for k in ("given", "got") if failure[k]]
            lines.append("")
        cap = f", at most {self.max_tokens} tokens an answer" if self.max_tokens else ""
        lines += [f"{self.model} on {len(self.marks)} model-labelled cases{cap}", ""]
        lines.append(_row("", _COLUMNS))
        for group, title in (*_GROUPS.items(), (None, "Total")):
            tally = self._tally(group)
            cells = {key: str(count) for key, count in tally.items()}
            lines.append(_row(title, cells | {"score": f"{tally['score']:.0%}"}))
        return "\n".join(lines)

    def _tally(self, group: str | None = None) -> dict[str, float]:
        grades = Counter(mark.grade for case, mark in self.marks if group in (None, case.group))
        counts = {grade.value: grades[grade] for grade in Grade}
        score = round(grades[Grade.RIGHT] / grades.total(), 4)
        return {"cases": grades.total(), **counts, "score": score}

    def _failures(self) -> list[dict[str, str]]:
        return [
            {"case": f"{case.group}/{case.name}", "given": _given(case), **asdict(mark)}
            for case, mark in self.marks
            if mark.grade != Grade.RIGHT
        ]


def _given(case: Case) -> str:
    if isinstance(case, Answer):
        return case.question
    return case.new if isinstance(case, Replace) else " / ".join(case.said)


def _row(title: str, cells: dict[str, str]) -> str:
    columns = (cells[key].rjust(len(heading)) for key, heading in _COLUMNS.items())
    return "  ".join([title.ljust(max(map(len, _GROUPS.values()))), *columns])


def _one_line(text: str) -> str:
    """A model's words reach the terminal without control characters."""
    line = " ".join(printable(text).split())
    return line if len(line) <= _LONGEST_SHOWN else f"{line[:_LONGEST_SHOWN]}…"
