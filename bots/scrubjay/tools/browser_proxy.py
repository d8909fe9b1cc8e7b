"""The browser's one way out: a SOCKS5 proxy on loopback that applies the address rule."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import ip_address

from aiohappyeyeballs import start_connection

from scrubjay.tools.addresses import public_socket

_TO_CONNECT = 20
_NO_PASSWORD, _CONNECT, _BY_NAME = b"\5\0", b"\5\1\0", 3
_ADDRESS_SIZES = {1: 4, 4: 16}
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))


@asynccontextmanager
async def open_proxy() -> AsyncIterator[int]:
    """Yields its port."""
    tunnels: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tunnels.add(task := asyncio.create_task(_tunnel(reader, writer)))
        task.add_done_callback(tunnels.discard)

    with closing(await asyncio.start_server(accept, "127.0.0.1", 0)) as server:
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            for task in tunnels:
                task.cancel()
            await asyncio.gather(*tunnels, return_exceptions=True)


async def _tunnel(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer):
        try:
            async with asyncio.timeout(_TO_CONNECT):
                host, port = await _destination(reader, writer)
                loop = asyncio.get_running_loop()
                found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
                connected = await start_connection(
                    found, happy_eyeballs_delay=0.25, socket_factory=public_socket
                )
                far_reader, far_writer = await asyncio.open_connection(sock=connected)
        except (OSError, EOFError, ValueError):
            writer.write(_REFUSED)
            return
        writer.write(_GRANTED)
        await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))


async def _destination(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_PASSWORD)
    request, (kind,) = await reader.readexactly(3), await reader.readexactly(1)
    if request != _CONNECT or kind not in (_BY_NAME, *_ADDRESS_SIZES):
        raise ValueError("not a request to connect")
    if kind == _BY_NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(_ADDRESS_SIZES[kind])))
    return host, int.from_bytes(await reader.readexactly(2))


async def _pipe(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while not sink.is_closing() and (data := await source.read(65536)):
            sink.write(data)
            await sink.drain()
