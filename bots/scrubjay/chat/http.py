"""The last check before a request's body leaves for a platform."""

from aiohttp import TraceConfig

from scrubjay_queue.outbox import check_lease


def lease_guard() -> TraceConfig:
    async def before_sending(*_: object) -> None:
        check_lease()

    trace = TraceConfig()
    trace.on_request_chunk_sent.append(before_sending)  # despite its name, before the write
    return trace
