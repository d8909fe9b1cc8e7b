"""The date that a query names, and how near to it a message was said."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

_NAMES = "january february march april may june july august september october november december"
_MONTHS = [name[:3] for name in _NAMES.split()]
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"
_MONTH = "|".join(_NAMES.split() + _MONTHS)
_WRITTEN = re.compile(rf"\b(?:{_DAY} (?:of )?)?({_MONTH})\b(?: {_DAY}\b)?(?:,? ?(\d{{4}})\b)?")
_ISO = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_LEADS_TO_A_MONTH = re.compile(r"\b(in|of|since|during|last|this|early|late|mid)\W$")


@dataclass(frozen=True)
class NamedDate:
    words: str
    month: int
    day: int | None = None
    year: int | None = None

    def nearness(self, times: NDArray[np.float64]) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
        """Whether each time is in the month, and from 1 to 0 how soon after the day it is."""
        moments = times.astype("datetime64[s]")
        years = np.datetime64(f"{self.year:04}") if self.year else moments.astype("datetime64[Y]")
        month = years + np.timedelta64(self.month - 1, "M")
        in_month = moments.astype("datetime64[M]") == month
        if self.day is None:
            return in_month, np.zeros(len(times))
        days = (moments.astype("datetime64[D]") - month).astype(np.int64) - (self.day - 1)
        # People tell of a day for about a week after it. The day before allows for time zones.
        return in_month, np.interp(days, [-2, 0, 8], [0, 1, 0])


def named_date(query: str, now: datetime) -> NamedDate | None:
    text = query.lower()
    if match := _ISO.search(text):
        return NamedDate(match[0], int(match[2]), int(match[3]), int(match[1]))
    for match in _WRITTEN.finditer(text):
        day, year = match[1] or match[3], match[4]
        # On their own, "may", "march" and "April" are as often something else.
        if day or year or _LEADS_TO_A_MONTH.search(text[: match.start()]):
            month = _MONTHS.index(match[2][:3]) + 1
            return NamedDate(
                match[0], month, int(day) if day else None, int(year) if year else None
            )
    if "yesterday" in text:
        then = now - timedelta(days=1)
        return NamedDate("yesterday", then.month, then.day, then.year)
    return None
