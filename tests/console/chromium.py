"""Headless Chromium, driven by keys over its DevTools protocol."""

import asyncio
import base64
import itertools
import shutil
from contextlib import asynccontextmanager, suppress

import aiohttp

from tests.standins import until

CHROMIUM = shutil.which("chromium")
FLAGS = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run"),
    # It reaches the console and nothing else.
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    *("--disable-background-networking", "--hide-scrollbars", "--remote-debugging-port=0"),
)


class Tab:
    def __init__(self, socket):
        self._socket, self._ids, self.complaints = socket, itertools.count(1), []

    async def send(self, method, **params):
        id = next(self._ids)
        await self._socket.send_json({"id": id, "method": method, "params": params})
        while (answer := await self._socket.receive_json(timeout=30)).get("id") != id:
            if answer.get("method") == "Log.entryAdded":
                self.complaints.append(answer["params"]["entry"]["text"])
        return answer.get("result", {})

    async def read(self, expression):
        answer = await self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer.get("result", {}).get("value")

    async def go(self, url):
        await self._leaving(self.send("Page.navigate", url=url))

    async def tab_to(self, label):
        focused = "(e => e.ariaLabel || (e.labels?.[0]?.firstChild || e).textContent)"
        for _ in range(60):
            await self.key("Tab", 9)
            if await self.read(f"{focused}(document.activeElement)") == label:
                return
        raise AssertionError(f"The Tab key does not reach {label!r}")

    async def type(self, label, text):
        await self.tab_to(label)
        await self.send("Input.insertText", text=text)

    async def press(self, label):
        await self.tab_to(label)
        await self._leaving(self.key("Enter", 13, text="\r"))

    async def key(self, key, code, **more):
        event = {"key": key, "windowsVirtualKeyCode": code}
        await self.send("Input.dispatchKeyEvent", type="keyDown", **event, **more)
        await self.send("Input.dispatchKeyEvent", type="keyUp", **event)

    async def look(self, width, height, scheme):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        await self.send("Emulation.setDeviceMetricsOverride", **screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        await self.send("Emulation.setEmulatedMedia", features=features)

    async def screenshot(self, path):
        path.write_bytes(base64.b64decode((await self.send("Page.captureScreenshot"))["data"]))

    async def _leaving(self, action):
        await self.read("window.left = true")
        await action
        await until(lambda: self.read("!window.left && document.readyState == 'complete'"))


@asynccontextmanager
async def open_tab(profile):
    quiet = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.DEVNULL)
    process = await asyncio.create_subprocess_exec(
        CHROMIUM, *FLAGS, f"--user-data-dir={profile}", "about:blank", **quiet
    )
    try:
        announced = profile / "DevToolsActivePort"
        port, _ = await until(lambda: announced.exists() and announced.read_text().split(), 60)
        async with aiohttp.ClientSession() as http:
            target = await (await http.put(f"http://127.0.0.1:{port}/json/new")).json()
            async with http.ws_connect(target["webSocketDebuggerUrl"]) as socket:
                tab = Tab(socket)
                await tab.send("Log.enable")
                yield tab
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
