import asyncio
import subprocess
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from scrubjay.app import open_app
from scrubjay.coding.http import over_http
from scrubjay.process.background import in_background
from tests.servers import free_port
from tests.standins import until

EDITOR = types.Implementation(name="some-editor", version="1")


class Agent:
    def __init__(self, client):
        self.client, self.instructions = client, client.instructions or ""

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(f"memory_{tool}", arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(f"memory_{tool}", arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}


@asynccontextmanager
async def over_stdio(scrubjay, *flags, cwd=None, mode="legacy"):
    program, *arguments = scrubjay.program
    server = StdioServerParameters(
        command=program,
        args=[*arguments, "mcp", *flags],
        env=scrubjay.env,
        cwd=cwd or scrubjay.folder,
    )
    async with Client(server, client_info=EDITOR, mode=mode) as client:
        yield Agent(client)


class Served:
    def __init__(self, team):
        self.team, self.url = team, f"{team.store.settings.mcp_server.address}/mcp"

    async def token(self, user, words=""):
        return (await self.team.dm(user, f"!token {words}")).text.split()[-1]

    @asynccontextmanager
    async def agent(self, token, query="", mode="legacy"):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
            Client(
                streamable_http_client(self.url + query, http_client=http),
                client_info=EDITOR,
                mode=mode,
                cache=None,
            ) as client,
        ):
            yield Agent(client)

    async def status_for(self, token, **headers):
        headers |= {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        async with httpx2.AsyncClient(headers=headers) as http:
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            return (await http.post(self.url, json=ping)).status_code


@pytest.fixture
async def served(unstarted):
    port = free_port()
    team = await unstarted.start(mcp_server={"port": port})

    async def listens():
        try:
            (await asyncio.open_connection("127.0.0.1", port))[1].close()
        except OSError:
            return False
        return True

    async with open_app(team.store, platforms=True) as app:
        serving = asyncio.create_task(serve(app))
        await until(listens)
        yield Served(team)
        serving.cancel()
        await asyncio.wait([serving])


async def serve(app):
    async with in_background(over_http(app, read_only=False)):
        await asyncio.Future()


def git(folder, *arguments):
    who = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run(
        ["git", "-C", folder, *who, *map(str, arguments)], check=True, capture_output=True
    )


def repository(folder, remote=None):
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", folder.name)
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder
