"""Which lanes a worker may take from, and in what order."""

from collections import Counter

from scrubjay_queue.entry import Lane

# Direct messages mostly go first, but each lane has its go, so none starves.
_FIRST = (Lane.DIRECT,) * 3 + (Lane.GROUP,) + (Lane.DIRECT,) * 3 + (Lane.GROUP, Lane.BACKGROUND)


def open_lanes(slots: int, running: Counter[Lane], jobs_taken: int) -> list[Lane]:
    """A quarter of the slots is kept for direct messages, and background work gets half at most."""
    if running.total() >= slots:
        return []
    lanes = [Lane.DIRECT]
    if running[Lane.GROUP] + running[Lane.BACKGROUND] < max(1, slots * 3 // 4):
        lanes.append(Lane.GROUP)
        if running[Lane.BACKGROUND] < max(1, slots // 2):
            lanes.append(Lane.BACKGROUND)
    first = _FIRST[jobs_taken % len(_FIRST)]
    return sorted(lanes, key=lambda lane: lane != first)
