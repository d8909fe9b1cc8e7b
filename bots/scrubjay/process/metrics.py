"""The status as Prometheus metrics. No label names a person, a channel or a turn."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from scrubjay.status import Status

_WAITING = {
    "conversations": "Conversations that wait for a worker.",
    "entries": "Messages and other entries that wait.",
    "oldest_seconds": "How long the oldest entry has waited.",
}


@dataclass(frozen=True)
class Metrics:
    # None while Redis does not answer.
    status: Status | None
    healthy: bool

    def collect(self) -> Iterator[Metric]:
        yield _gauge("healthy", "Whether /health answers 200.", self.healthy)
        yield _gauge("redis_up", "Whether Redis answers.", self.status is not None)
        if (status := self.status) is None:
            return
        yield _gauge("store_full", "Whether new data is refused.", status.full is not None)
        yield _gauge("workers", "Workers that were heard from lately.", len(status.workers))
        yield _gauge("turns_running", "Turns that workers hold.", status.running)
        yield _gauge("turns_set_aside", "Turns that wait for the operator.", len(status.set_aside))
        yield _gauge("reviews_waiting", "Proposals that wait for a manager.", status.reviews)
        for name, meaning in _WAITING.items():
            lanes = GaugeMetricFamily(f"scrubjay_waiting_{name}", meaning, labels=["lane"])
            for lane, waiting in status.waiting.items():
                lanes.add_metric([lane], getattr(waiting, name))
            yield lanes
        # Prometheus takes their fall at midnight for a restart, so rates stay right.
        for name, value in status.today.model_dump(exclude={"cached_share"}).items():
            meaning = f"The model's {name.replace('_', ' ')} since midnight UTC."
            yield CounterMetricFamily(f"scrubjay_model_{name}", meaning, value)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"scrubjay_{name}", meaning, value)
