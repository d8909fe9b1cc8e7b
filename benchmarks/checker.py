"""Judges a chaos run from what the stand-ins saw, and from nothing else.

Each message holds a mark such as m12x3: the third message of conversation 12. The model's answer
lists the marks that it was asked, and each of its tool calls has a name of its own.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

MARK = re.compile(r"\bm(\d+)x(\d+)\b")


@dataclass(frozen=True)
class Asked:
    """One model request."""

    at: float
    marks: tuple[str, ...]
    # The tool calls whose results it carries. Those steps were saved before it was made.
    calls: tuple[str, ...]
    # Made by a worker that was frozen or cut off, and had not yet learnt that it lost the lease.
    stale: bool


def marks_in(text):
    return tuple(found[0] for found in MARK.finditer(text))


def check(sent, posts, requests):
    answered, posted_at = Counter(), {}
    last, out_of_order = defaultdict(lambda: -1), 0
    for post in posts:
        for found in MARK.finditer(post.text):
            answered[found[0]] += 1
            posted_at.setdefault(found[0], post.edited_at or post.at)  # a draft is no answer yet
            out_of_order += answered[found[0]] == 1 and int(found[2]) < last[found[1]]
            last[found[1]] = max(last[found[1]], int(found[2]))

    saved, again = defaultdict(set), Counter()
    for request in sorted(requests, key=lambda request: request.at):
        turn = request.marks[0]
        lacks_a_saved_call = not saved[turn] <= set(request.calls)
        again[request.stale] += lacks_a_saved_call or posted_at.get(turn, request.at) < request.at
        saved[turn] |= set(request.calls)
    faults = {
        "lost": sum(mark not in answered for mark in sent),
        "repeated": sum(count - 1 for count in answered.values()),
        "out of order": out_of_order,
        "saved steps run again": again[False],
        "other posts": sum(not MARK.search(post.text) for post in posts),
    }
    return faults, again[True]
