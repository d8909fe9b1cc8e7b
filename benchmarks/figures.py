"""Percentiles, process statistics and tables."""

import os
from pathlib import Path


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def milliseconds(values):
    return ", ".join(f"p{p} {percentile(values, p / 100) * 1000:.1f} ms" for p in (50, 99))


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field="VmRSS"):
    line = next(
        x for x in Path(f"/proc/{pid}/status").read_text().splitlines() if x.startswith(field)
    )
    return int(line.split()[1]) / 1024


def row(what, figure):
    print(f"| {what} | {figure} |", flush=True)
