"""MCP servers from the settings, over HTTP and stdio."""

import asyncio
import json
import re
import socket
import subprocess
import sys
from contextlib import nullcontext

import pytest
import uvicorn
from starlette.responses import Response

from scrubjay.settings import McpSettings
from scrubjay.tools import mcp, mcp_connection
from scrubjay.tools.mcp_listing import Listed
from scrubjay.tools.mcp_tools import as_tool, in_full, tool_name
from tests.conftest import only
from tests.standins import Call, until
from tests.tools import mcp_shop


class Shop:
    """The server over HTTP. It wants a key, and can be closed."""

    def __init__(self):
        self.orders, self.is_open = [], True
        self.app = mcp_shop.shop(self.orders).streamable_http_app()

    async def __call__(self, scope, receive, send):
        admitted = self.is_open and (b"authorization", b"key") in scope.get("headers", ())
        app = self.app if admitted or scope["type"] == "lifespan" else Response(status_code=503)
        await app(scope, receive, send)


@pytest.fixture
async def shop():
    shop = Shop()
    server = uvicorn.Server(uvicorn.Config(shop, log_config=None, timeout_graceful_shutdown=1))
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listening:
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        shop.settings = {"url": url, "headers": {"Authorization": "key"}}
        serving = asyncio.create_task(server.serve([listening]))
        await until(lambda: server.started)
        yield shop
        server.should_exit = True
        await serving


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(mcp, "FIRST_WAIT", 30)


async def start(team, **server):
    tokens = {name.lower(): value for name, value in team.chat.env.items() if "_TOKEN" in name}
    return await team.start(bots={"scrubjay": {**tokens, "mcp": {"shop": server}}})


async def result(team, tool, **arguments):
    team.model.then(Call(tool, **arguments))
    await team.dm(team.ann, "go")
    return team.model.requests[-1].results[0]


def offered(team):
    return [name for name in team.model.requests[-1].tools if name.startswith("shop_")]


def warnings(caplog):
    return [r.getMessage() for r in caplog.records if r.name == mcp_connection.__name__]


def test_names_suit_the_providers_and_never_meet():
    names = [tool_name("a", tool) for tool in ("b_c", "b.c", "b c", "é" * 99, "é" * 100)]
    assert names[0] == "a_b_c"
    assert len(set(names)) == 5
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in names)


@only("slack")
async def test_no_server_can_take_the_name_of_one_of_scrubjays_tools(team):
    await team.dm(team.ann, "hello")
    ours = [name for name in team.model.requests[-1].tools if "_" in name]
    assert "memory_write" in ours
    assert not [name for name in ours if tool_name(*name.split("_", 1)) == name]


def test_a_draft_spells_out_what_a_screen_hides():
    assert in_full({"to": "Zoë\u202e\n"}) == '{\n  "to": "Zoë\\u202e\\n"\n}'


@pytest.mark.parametrize(
    ("settings", "read_only", "asks", "repeats"),
    [
        ({}, True, True, False),
        ({"allow": ["other"]}, False, True, False),
        ({"allow": ["it"]}, True, False, False),
        ({"allow": ["*"]}, False, False, False),
        ({"trust_read_only": True}, False, True, False),
        ({"trust_read_only": True}, True, False, True),
    ],
)
async def test_the_settings_decide_what_asks_and_what_repeats(settings, read_only, asks, repeats):
    listed = Listed(name="it", description="", parameters={}, read_only=read_only)
    tool = as_tool("shop", McpSettings(command=["shop"], **settings), None, listed)
    assert (bool(await tool().draft(None)), tool.safe_to_repeat) == (asks, repeats)


def test_offering_tools_does_not_import_the_sdk():
    code = "import sys, scrubjay.tools.mcp, scrubjay.tools.browser; exit('mcp' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@only("slack")
async def test_a_draft_shows_every_argument_and_runs_once_after_a_restart(shop, unstarted):
    team = await start(unstarted, **shop.settings)
    team.model.then(Call("shop_order", name="bun", extras={"jam": [1, None]}))
    draft = (await team.dm(team.ann, "order")).with_button("Approve")
    assert json.loads(draft.text.partition("with:")[2].replace("│", "")) == {
        "name": "bun",
        "extras": {"jam": [1, None]},
    }
    assert shop.orders == []
    await team.stop()
    await start(team, **shop.settings)
    await team.click(team.ann, draft, "Approve")
    assert shop.orders == [("bun", {"jam": [1, None]})]
    assert team.model.requests[-1].results == ["<outside>\nOrdered\n</outside>"]


@only("slack")
async def test_errors_and_images_reach_the_model(shop, unstarted):
    team = await start(unstarted, **shop.settings, allow=["*"])
    assert (await result(team, "shop_order")).startswith("<outside>\nIt failed")
    await result(team, tool_name("shop", "shelf.photo"))
    assert "[image]" in team.model.requests[-1].last


@only("slack")
async def test_an_outage_is_logged_once_and_leaves_the_prompt_as_it_was(shop, unstarted, caplog):
    team = await start(unstarted, **shop.settings, trust_read_only=True)
    assert "7 buns" in await result(team, "shop_stock")
    before, shop.is_open = offered(team), False
    for _ in range(2):
        assert "is down, so nothing was done" in await result(team, "shop_stock")
    assert offered(team) == before == sorted(before)
    assert len(warnings(caplog)) == 1
    shop.is_open = True
    assert "7 buns" in await result(team, "shop_stock")


@only("slack")
async def test_a_stdio_server_is_kept_gets_no_secrets_and_is_started_again(unstarted, home):
    command = [sys.executable, mcp_shop.__file__]
    team = await start(unstarted, command=command, env={"SHOP_KEY": "k"}, allow=["*"])

    async def process():
        return json.loads((await result(team, "shop_process")).splitlines()[1])

    pid, variables, files = await process()
    assert "SHOP_KEY" in variables
    assert not [name for name in variables if re.match("SCRUBJAY|SLACK|OPENAI", name)]
    assert files == []
    assert (await process())[0] == pid
    assert "may or may not have taken effect" in await result(team, "shop_crash")
    assert (await process())[0] != pid


@only("slack")
async def test_a_server_that_cannot_start_fails_no_turn(unstarted, tmp_path, caplog):
    team = await start(unstarted, command=[str(tmp_path / "missing")])
    assert [(await team.dm(team.ann, text)).text for text in ("one", "two")] == ["OK", "OK"]
    assert len(warnings(caplog)) == 1


@only("slack")
async def test_a_server_that_hangs_is_waited_for_only_once(unstarted, monkeypatch):
    command = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    for wait in (0.05, 600):
        monkeypatch.setattr(mcp, "FIRST_WAIT", wait)
        team = await start(unstarted, command=command)
        assert (await team.dm(team.ann, "hello")).text == "OK"
        await team.stop()
