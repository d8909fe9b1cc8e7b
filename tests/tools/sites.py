"""Two web servers on loopback, of which one counts as public, and names that lead only to them."""

import socket
from contextlib import asynccontextmanager

from aiohttp import web

from scrubjay.tools import addresses

PUBLIC, PRIVATE = "127.0.0.1", "127.0.0.2"


class Sites:
    def __init__(self):
        self.pages, self.hits, self.private_hits = {}, [], []
        # A name's answers in turn. The last one stays.
        self.names = {"site.test": [PUBLIC], "inside.test": [PRIVATE]}

    def add(self, path, body="", kind="text/html", status=200, **headers):
        async def page(request):
            return web.Response(body=body, status=status, headers={"Content-Type": kind} | headers)

        self.pages[path] = page
        return self.url(path)

    def url(self, path, host="site.test"):
        return f"http://{host}:{self.port}{path}"

    async def answer(self, request):
        if request.transport.get_extra_info("sockname")[0] == PRIVATE:
            self.private_hits.append(request.path_qs)
            return web.Response(text="Private")
        self.hits.append(request.path_qs)
        page = self.pages.get(request.path)
        return await page(request) if page else web.Response(status=404)


@asynccontextmanager
async def open_sites(monkeypatch):
    sites, real = Sites(), socket.getaddrinfo

    def look_up(host, port, family=0, type=0, proto=0, flags=0):
        if answers := sites.names.get(host):
            host = answers.pop(0) if len(answers) > 1 else answers[0]
        return real(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(addresses, "is_public", lambda address: address == PUBLIC)
    runner = web.ServerRunner(web.Server(sites.answer), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, PUBLIC, 0).start()
        sites.port = runner.addresses[0][1]
        await web.TCPSite(runner, PRIVATE, sites.port).start()
        yield sites
    finally:
        await runner.cleanup()
