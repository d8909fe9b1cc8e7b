"""The queue's limits and timings. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    # A turn mostly waits for the network; about 200 model streams fill one process.
    slots: int = 256
    # Short enough to resume within five seconds, long enough to miss several renewals.
    lease: float = 3.0
    # How often a worker renews its leases and looks for deadlines that have passed.
    tick: float = 0.25
    # After an interruption: the silence that ends a burst, and the longest wait for it.
    quiet: float = 0.3
    longest_quiet: float = 2.0
    # Attempts without a newly saved step before a turn is set aside.
    tries: int = 5
    # The first pause after a failure. It doubles with each further one.
    backoff: float = 0.5
    # How long SIGTERM lets turns finish. Docker sends SIGKILL after ten seconds.
    drain: float = 7.0
    # Entries that may wait in one inbox.
    backlog: int = 200
    # Conversations that one source may stir in a minute before they yield to everyone else's.
    spread: int = 20
    # Platforms redeliver within minutes; a day also covers a long outage.
    remember_ids: int = 24 * 3600
    # How long the outbox keeps trying a platform that is down.
    keep_sending: float = 3600.0
