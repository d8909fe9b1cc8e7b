"""What both adapters need of their HTTP client."""

from aiohttp import ClientSession, TraceConfig
from yarl import URL

from scrubjay.chat.events import File
from scrubjay_queue.outbox import Undeliverable, check_lease


def lease_guard() -> TraceConfig:
    """The last check before a request's body leaves for a platform."""

    async def before_sending(*_: object) -> None:
        check_lease()

    trace = TraceConfig()
    trace.on_request_chunk_sent.append(before_sending)  # despite its name, before the write
    return trace


async def read_body(
    session: ClientSession, file: File, most: int, headers: dict[str, str]
) -> bytes:
    url = URL(file.url, encoded=True)
    async with session.get(url, headers=headers, allow_redirects=False) as response:
        if response.status != 200:
            raise Undeliverable(f"the download was refused ({response.status})")
        if response.content_type == "text/html" and not file.name.endswith((".html", ".htm")):
            raise Undeliverable("I got a sign-in page in its place")
        body = bytearray()
        while len(body) < most and (chunk := await response.content.read(most - len(body))):
            body += chunk
        return bytes(body)
