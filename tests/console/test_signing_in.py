"""Who gets in, and which requests are turned away."""

import re
import socket

import pytest

from tests.conftest import only
from tests.console.browsing import Client, free_port
from tests.memory.making import OWN
from tests.standins import until


@only("slack")
async def test_a_link_survives_a_preview_and_signs_in_once(console, team):
    link, first, second = await console.link(team.ann), console.stranger(), console.stranger()
    assert (await second.get(link)).status == 200
    for path in ("/", "/review", "/queue", "/search?q=tea", f"/notes/{OWN}", "/nowhere"):
        assert (await second.get(path)).status == 401
    assert "Ann" in (await first.sign_in(link)).text
    assert "has been used" in (await second.sign_in(link)).text
    assert (await second.get("/")).status == 401


@only("slack")
async def test_signing_out_ends_the_session_itself(console):
    operator = await console.signed_in()
    cookies = {cookie.key: cookie.value for cookie in operator.http.cookie_jar}
    assert (await console.stranger().get("/", cookies=cookies)).status == 200
    page = await operator.get(f"/notes/{OWN}")
    await operator.press(page, "Sign out")
    assert (await console.stranger().get("/", cookies=cookies)).status == 401
    late = await operator.press(page, "Add", text="A long thought")
    assert late.status == 401
    assert "A long thought" in late.text


@only("slack")
async def test_someone_who_has_left_is_signed_out(console, team):
    ann = await console.signed_in(team.ann)
    team.chat.remove_user(team.ann)
    for platform in console.app.platforms.values():
        await platform.profile(team.ann, fresh=True)  # as when the cache runs out
    assert "Only this team's members" in (await ann.get("/")).text
    assert "not signed in" in (await ann.get("/")).text


@only("slack")
async def test_a_form_needs_our_origin_and_this_sessions_token(console, team):
    operator, other = await console.signed_in(), await console.signed_in()
    path = f"/notes/{OWN}"
    fields = (await operator.get(path)).form("Add")["fields"] | {"text": "Planted"}
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
        assert (await operator.post(path, fields, headers=headers)).status == 403
        assert (await other.post(await console.link(), {}, headers=headers)).status == 403
    for token in ("", "é"):
        assert (await operator.post(path, fields | {"token": token})).status == 403
    assert (await other.post(path, fields)).status == 403
    assert await team.notes(OWN) == []


@only("slack")
async def test_it_answers_only_to_its_own_names(unopened):
    console = await unopened.start(url="https://jay.example.org")
    client, path = console.stranger(), (await console.link()).partition(".org")[2]
    for host, status in {"localhost:9": 200, "[::1]:9": 200, "other.test": 421, "a:b": 421}.items():
        assert (await client.get(path, headers={"Host": host})).status == status
    headers = {"Host": "jay.example.org", "Origin": "https://jay.example.org"}
    answer = await client.post(path, {}, headers=headers, allow_redirects=False)
    assert {"HttpOnly", "Secure", "SameSite=Strict"} <= {*answer.headers["Set-Cookie"].split("; ")}
    assert answer.headers["Cache-Control"] == "no-store"
    assert answer.headers["Referrer-Policy"] == "strict-origin"
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


@only("slack")
async def test_odd_requests_get_plain_answers(console):
    operator = await console.signed_in()
    page = await operator.get(f"/notes/{OWN}")
    large = await operator.press(page, "Add", text="x" * 1_040_000, more="x" * 10_000)
    assert (large.status, "over 1 MB" in large.text) == (413, True)
    headers = {"Origin": console.address, "Content-Type": "application/x-www-form-urlencoded"}
    assert (await operator.post(page.path, b"text=\xff", headers=headers)).status == 400
    for query in ("page=0", "page=-1", "page=x", "page=9999999", f"page={'9' * 30}", "q=%00%ff"):
        for path in ("/", "/search", "/review", "/queue", page.path, f"/changes/{OWN}"):
            assert (await operator.get(f"{path}?{query}")).status == 200
    for path in ("/notes/nonsense", "/notes/user:local:..", f"{page.path}/none", "/sign-out/x"):
        assert (await operator.get(path)).status == 404


async def test_the_command_serves_alone_and_keeps_the_folder_in_step(scrubjay):
    port, log = free_port(), scrubjay.folder / "console.log"
    with log.open("w") as file:
        process = await scrubjay.spawn("console", "--port", port, stdout=file, stderr=file)
    scrubjay.processes.append(process)
    printed = (await until(lambda: re.search(r"http\S+\n", log.read_text()), 60))[0].strip()
    client = Client(f"http://127.0.0.1:{port}")
    async with client.http:
        for link in (printed, (await scrubjay.ok("console", "--link", "--port", port)).strip()):
            home = await client.sign_in(link)
        page = await client.get(home.links["team:local"])
        await client.press(page, "Add", text="We ship on Tuesdays")
    await until(lambda: any("Tuesdays" in f.read_text() for f in scrubjay.home.rglob("MEMORY.md")))
    process.terminate()
    assert await process.wait() == 0
    assert log.read_text().splitlines()[1:] == [printed]


@pytest.mark.parametrize(
    ("url", "said"), [("", "already in use"), ("https://example.org/jay", "Take the path off")]
)
async def test_an_address_that_cannot_serve_is_one_clear_line(scrubjay, redis_server, url, said):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = await scrubjay.run(
            *("console", "--port", taken.getsockname()[1]),
            SCRUBJAY_CONSOLE__URL=url,
            SCRUBJAY_REDIS_URL=redis_server.url,
        )
    assert (finished.status, finished.out, finished.err.count("\n")) == (1, "", 1)
    assert said in finished.err
