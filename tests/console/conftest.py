import re
from contextlib import AsyncExitStack

import pytest

from scrubjay.app import open_app
from scrubjay.console.server import listening
from scrubjay.visits.passes import sign_in_link
from tests.console.browsing import Client, free_port


class Console:
    def __init__(self, team, stack):
        self._team, self._stack = team, stack

    async def start(self, url=None, **settings):
        self.address = f"http://127.0.0.1:{(port := free_port())}"
        await self._team.start(model=False, console={"port": port, "url": url}, **settings)
        self.app = await self._stack.enter_async_context(open_app(self._team.store, platforms=True))
        await self._stack.enter_async_context(listening(self.app))
        return self

    async def link(self, user=None):
        """For the operator, unless a user asks the bot."""
        if user is None:
            return await sign_in_link(self._team.store, None)
        return re.search(r"http\S+sjay_\w+", (await self._team.dm(user, "!console")).text)[0]

    def stranger(self):
        client = Client(self.address)
        self._stack.push_async_callback(client.http.close)
        return client

    async def signed_in(self, user=None):
        client = self.stranger()
        assert (await client.sign_in(await self.link(user))).status == 200
        return client


@pytest.fixture
async def unopened(unstarted):
    async with AsyncExitStack() as stack:
        yield Console(unstarted, stack)


@pytest.fixture
async def console(unopened):
    return await unopened.start()


@pytest.fixture
def team(console, unstarted):
    return unstarted
