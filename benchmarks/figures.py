"""Percentiles, process statistics and tables."""

import os
import re
from pathlib import Path


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def milliseconds(values):
    return ", ".join(f"p{p} {percentile(values, p / 100) * 1000:.1f} ms" for p in (50, 99))


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, kind="Rss"):
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(rf"^{kind}: +(\d+)", rollup, re.MULTILINE)[1]) / 1024


def family(pid):
    """A process and all that descend from it."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for listed in lists for child in listed.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def verdict(target, met):
    return target if met else f"{target} (missed)"


def table(*columns):
    print()
    row("", *columns)
    row(*["---"] * (len(columns) + 1))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
