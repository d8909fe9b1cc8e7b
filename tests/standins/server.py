"""A loopback server that fails its test if a client broke the real service's rules."""

import asyncio
import traceback

from aiohttp import web


class Refusal(Exception):
    """An error of the real service. Unless `expected`, a correct client never meets it."""

    def __init__(self, code, detail="", *, status=400, expected=False):
        super().__init__(f"{code} {detail}".strip())
        self.code, self.detail, self.status, self.expected = code, detail, status, expected


def require(condition, code, detail="", **options):
    if not condition:
        raise Refusal(code, detail, **options)


def hang_up(request):
    """Close the connection. The response returned here only satisfies aiohttp."""
    if request.transport:
        request.transport.close()
    return web.Response()


class Server:
    """Subclasses give `routes()` and `refuse(request, refusal)`, which words an error."""

    # Chat services finish a write whose sender has died; a model stops generating.
    stops_on_hang_up = False

    def __init__(self, validate=True):
        self.validate = validate
        self.violations = []

    async def __aenter__(self):
        app = web.Application(middlewares=[self._judge], client_max_size=32 << 20)
        app.add_routes(self.routes())
        app.on_response_prepare.append(self.add_headers)
        self._runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.1, handler_cancellation=self.stops_on_hang_up
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        assert not self.violations, "\n".join(self.violations[:20])

    async def add_headers(self, request, response):
        """Add what the service sends with every response."""

    @web.middleware
    async def _judge(self, request, handler):
        try:
            return await handler(request)
        except Refusal as refusal:
            if not refusal.expected:
                self.violations.append(f"{request.method} {request.path}: {refusal}")
            return self.refuse(request, refusal)
        except ConnectionError:  # Tests kill clients mid-request.
            return hang_up(request)
        except Exception:
            self.violations.append(f"{request.method} {request.path}: {traceback.format_exc()}")
            raise


class Line:
    """A WebSocket that synchronous code can write to, in order."""

    def __init__(self, socket):
        self.socket = socket
        self._frames = asyncio.Queue()
        self.send = self._frames.put_nowait
        self._writer = asyncio.create_task(self._write())

    async def _write(self):
        try:
            while True:
                await self.socket.send_json(await self._frames.get())
        except ConnectionError:
            return

    async def close(self, code=1000):
        self._writer.cancel()
        await self.socket.close(code=code)
