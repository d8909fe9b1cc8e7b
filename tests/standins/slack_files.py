"""Slack's file host, which serves only a bot that shows its token and may read files."""

import time
from urllib.parse import quote

from aiohttp import web

from .server import require
from .slack_arguments import BOT_TOKEN

SIGN_IN = "<!DOCTYPE html><html><body>Sign in to Slack</body></html>"


class Files:
    def __init__(self, slack):
        self.slack = slack
        self._files = {}  # By id: (description, bytes), or None once deleted.
        self._uploads = {}  # By id, until completed: (name, length, bytes or None).

    def add(self, user, name, mimetype, data, withheld=False):
        """The file as a message carries it. A `withheld` one calls for files.info."""
        key = self.slack.new_id("F")
        folder = f"{self.slack.url}/files-pri/T1-{key}"
        description = {
            "id": key,
            "created": int(time.time()),
            "name": name,
            "title": name,
            "mimetype": mimetype,
            "filetype": name.rpartition(".")[2].lower(),
            "user": user,
            "size": len(data),
            "mode": "hosted",
            "is_external": False,
            "file_access": "visible",
            "url_private": f"{folder}/{quote(name, safe='')}",
            "url_private_download": f"{folder}/download/{quote(name, safe='')}",
        }
        self._files[key] = description, data
        return {"id": key, "file_access": "check_file_info"} if withheld else description

    def reserve(self, name, length):
        require(length > 0, "missing_argument", "length")
        key = self.slack.new_id("F")
        self._uploads[key] = name, length, None
        return {"file_id": key, "upload_url": f"{self.slack.url}/upload/{key}"}

    async def receive(self, request):
        key, data = request.match_info["key"], await request.read()
        require(key in self._uploads, "file_not_found", status=404)
        name, length, _ = self._uploads[key]
        require(len(data) == length, "wrong_length")
        self._uploads[key] = name, length, data
        return web.Response(text=f"OK - {length}")

    def complete(self, key):
        """The name and bytes of an upload. Slack completes each only once."""
        name, _, data = self._uploads.pop(key, (None, None, None))
        require(data, "file_not_found")
        return name, data

    def remove(self, files):
        self._files.update(dict.fromkeys(file["id"] for file in files))

    def info(self, key):
        require(key in self._files, "file_not_found", expected=True)
        require(self._files[key], "file_deleted", expected=True)
        return self._files[key][0]

    async def serve(self, request):
        slack = self.slack
        slack.calls.append(("url_private", time.perf_counter()))
        authorised = request.headers.get("Authorization") == f"Bearer {BOT_TOKEN}"
        if not authorised:
            slack.violations.append(f"{request.path} was fetched without the bot's token")
        if not authorised or "files:read" not in slack.scopes:
            # A page under status 200, which a careless client takes for the file.
            return web.Response(text=SIGN_IN, content_type="text/html")
        file = self._files.get(request.match_info["path"].split("/")[0].removeprefix("T1-"))
        require(file, "file_not_found", status=404, expected=True)
        description, data = file
        return web.Response(body=data, headers={"Content-Type": description["mimetype"]})
