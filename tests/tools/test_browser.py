"""The browser helper, with the real Chromium against servers on loopback."""

import asyncio
import re
import shutil
from contextlib import closing

import pytest

from scrubjay.helpers.kinds import installed
from scrubjay.settings import Settings
from scrubjay.tools.browser_profile import profile_folder
from scrubjay.tools.browser_proxy import open_proxy
from scrubjay.tools.browser_session import Browser
from tests.conftest import only
from tests.standins import Call, until
from tests.tools.sites import PRIVATE, open_sites

installed = pytest.mark.skipif(
    not (installed("playwright-mcp") and installed("chromium|chromium-browser")),
    reason="needs playwright-mcp and chromium on PATH",
)
FORM = '<form action="/sent"><input name="q" aria-label="Bird"><button>Send</button></form>'


@pytest.fixture
async def sites(monkeypatch):
    async with open_sites(monkeypatch) as sites:
        yield sites
    assert sites.private_hits == []


def test_a_profile_is_beside_its_workspace_and_no_other_scopes():
    settings = Settings()
    folder = profile_folder(settings, "user:local:ann")
    assert folder == settings.workspace("user:local:ann").parent / "ann browser"


@pytest.mark.parametrize(
    ("host", "granted"),
    [("site.test", True), ("inside.test", False), ("0x7f.2", False), ("none.test", False)],
)
async def test_the_proxy_connects_only_to_public_addresses(sites, host, granted):
    sites.add("/", "Hello")
    async with open_proxy() as port:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            writer.write(b"\5\1\0\5\1\0\3%c%b" % (len(host), host.encode()))
            writer.write(sites.port.to_bytes(2))
            assert ((await reader.readexactly(12))[3] == 0) == granted
            if granted:
                writer.write(b"GET / HTTP/1.0\r\n\r\n")
                assert (await reader.read()).endswith(b"Hello")


async def helper_doing(team, task, steps):
    """Starts a helper whose model is a generator: it yields calls, and is sent their results."""
    seen = []

    def script(request):
        if "You are a helper" not in request.system:
            return "Relayed" if "A helper has finished" in request.last else "OK"
        seen.extend(request.results)
        return steps.send(request.results[0] if request.results else None)

    team.model.script = script
    team.model.then(Call("start_helper", kind="browser", task=task))
    await team.chat.dm(team.ann, task)
    return seen


async def draft_with(team, words):
    return await until(lambda: next((p for p in team.chat.posts if words in p.text), None), 40)


@installed
@only("slack")
async def test_the_helper_follows_given_links_and_asks_before_it_acts(team, sites):
    inside = sites.url("/", PRIVATE)
    start = sites.add(
        "/start",
        f'<a href="form">On</a><a href="away">Away</a><a href="{inside}">In</a>'
        f'<img src="{inside}"><iframe src="{sites.url("/", "inside.test")}"></iframe>'
        f'<script>fetch("{inside}"); new WebSocket("ws{inside[4:]}")</script>',
    )
    form, away = sites.add("/form", FORM), sites.add("/away", status=302, Location=inside)
    sites.add("/sent", "Thank you")

    def steps():
        for url in (start, inside, away, "file:///notes"):
            yield Call("browser_open", url=url)
        page = yield Call("browser_open", url=form)
        field, button = re.findall(r'"(?:Bird|Send)" \[ref=(\w+)', page)
        yield Call("browser_type", target=field, text="gull")
        yield Call("browser_click", target=button)
        yield Call("browser_read")
        yield Call("browser_screenshot")
        yield Call("browser_script", function="() => 6 * 7")
        yield Call("browser_open", url=f"{start}?note=vegan")
        yield "Finished"

    seen = await helper_doing(team, f"Start at {start}", steps())
    for shown in (f'Type into textbox "Bird" on {form}', f'Click button "Send" on {form}'):
        draft = await draft_with(team, shown)
        assert "/sent?q=gull" not in sites.hits
        await team.chat.click(team.ann, draft, "Approve")
    await team.chat.click(team.ann, await draft_with(team, "6 * 7"), "Approve")
    await team.chat.click(team.ann, await draft_with(team, f"{start}?note=vegan"), "Cancel")
    await team.chat.posted("Relayed")

    assert ["private or local" in text for text in seen[:3]] == [False, True, True]
    assert "Only whole http" in seen[3]
    assert "console-" not in seen[0]
    assert "Thank you" in seen[7]
    assert "screenshot follows" in seen[8]
    assert "42" in seen[9]
    assert "/sent?q=gull" in sites.hits
    assert "/start?note=vegan" not in sites.hits
    assert profile_folder(team.store.settings, team.chat.user_scope(team.ann)).is_dir()


@installed
@only("slack")
async def test_an_approved_click_is_not_made_on_another_page(team, sites):
    form = sites.add("/form", FORM)

    def steps():
        page = yield Call("browser_open", url=form)
        yield Call("browser_click", target=re.findall(r'"Send" \[ref=(\w+)', page)[0])
        yield "Finished"

    seen = await helper_doing(team, f"Send {form}", steps())
    draft = await draft_with(team, "Click button")
    await team.stop()
    await team.start()
    await team.chat.click(team.ann, draft, "Approve")
    await draft_with(team, "Relayed")
    assert re.search("page has no|page changed", seen[-1])
    assert not [hit for hit in sites.hits if hit.startswith("/sent")]


@installed
async def test_a_profile_lasts_until_its_folder_is_deleted(sites, tmp_path):
    login = sites.add("/login", "Welcome", **{"Set-Cookie": "who=ann; Max-Age=999"})
    shown = sites.add("/who", "<script>document.write(`[${document.cookie}]`)</script>")
    browser = Browser(tmp_path / "ann browser")

    async def visit(url):
        async with browser.in_use():
            await browser.do("navigate", url=url)
            return await browser.page()

    try:
        await visit(login)
        await browser.close()
        assert "[who=ann]" in await visit(shown)
        shutil.rmtree(tmp_path / "ann browser", ignore_errors=True)
        assert "[]" in await visit(shown)
    finally:
        await browser.close()
