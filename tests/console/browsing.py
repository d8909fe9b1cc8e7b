"""A person at the console over plain HTTP, who sends the forms that its pages hold."""

import socket
from html.parser import HTMLParser

import aiohttp


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Page(HTMLParser):
    def __init__(self, response, html):
        super().__init__()
        self.status, self.headers, self.html = response.status, response.headers, html
        self.path, self.text, self.links, self.forms = response.url.path, "", {}, []
        self._tag, self._attributes = "", {}
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self._tag, self._attributes = tag, dict(attributes)
        if tag == "form":
            self.forms.append({"action": self._attributes.get("action", self.path), "fields": {}})
        elif tag == "input":
            self.forms[-1]["fields"][self._attributes["name"]] = self._attributes["value"]

    def handle_endtag(self, tag):
        self._tag = ""

    def handle_data(self, data):
        self.text += data
        if self._tag == "button":
            self.forms[-1]["button"] = data
        elif self._tag == "textarea" and "name" in self._attributes:
            self.forms[-1]["fields"]["text"] = data.removeprefix("\n")
        elif self._tag == "a":
            self.links.setdefault(data, self._attributes["href"])

    def form(self, button):
        return next(form for form in self.forms if form.get("button") == button)


class Client:
    def __init__(self, address):
        self.address = address
        self.http = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    async def request(self, method, path, **options):
        url = self.address + path.removeprefix(self.address)
        async with self.http.request(method, url, **options) as response:
            return Page(response, await response.text())

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, fields, **options):
        options = {"headers": {"Origin": self.address}} | options
        return await self.request("POST", path, data=fields, **options)

    async def press(self, page, button, **typed):
        form = page.form(button)
        return await self.post(form["action"], form["fields"] | typed)

    async def sign_in(self, link):
        return await self.press(await self.get(link), "Sign in")
