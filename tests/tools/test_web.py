"""The web reader, against servers on loopback."""

import asyncio
import gzip

import pytest
from aiohttp import web
from yarl import URL

from scrubjay.tools import fetching
from scrubjay.tools.addresses import web_url
from scrubjay.tools.page_text import html_text, part_of
from scrubjay_memory.errors import Refused
from tests.bots.test_attachments import pdf
from tests.conftest import only
from tests.standins import Call
from tests.tools.sites import PRIVATE, PUBLIC, open_sites


@pytest.fixture
async def sites(monkeypatch):
    async with open_sites(monkeypatch) as sites:
        yield sites
    assert sites.private_hits == []


async def read(url):
    return (await fetching.fetch_text(web_url(url)))[1]


def test_html_becomes_text_with_its_links():
    html = """<title>Gulls</title><style>p {}</style><script>let a = "<p>"</script><![odd]>
        <base href="/birds/"><h2>Kinds &amp; <b>sizes</b></h2>
        <ul><li><a href="Mew_(gull)">Mew</a> gull<li><a href="#top">Up</a></ul>
        <pre>if big:\n  flee()</pre><table><tr><td>a<td>b</table>The end"""
    assert html_text(html, URL("http://a.test/")).splitlines() == [
        "Gulls",
        "## Kinds & sizes",
        "- Mew <http://a.test/birds/Mew_(gull)> gull",
        "- Up",
        "if big:",
        "  flee()",
        " | a | b",
        "The end",
    ]


def test_a_long_text_comes_in_parts_that_lose_nothing():
    text = "".join(f"line {number}\n" for number in range(4000))
    parts = [part_of(text, number).partition(" of 3]\n")[2] for number in (1, 2, 3)]
    assert "".join(parts) == text
    assert parts[1].startswith("line ")
    with pytest.raises(Refused, match="last part is 3"):
        part_of(text, 4)


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/plain; charset=latin-1", b"caf\xe9 <b>", "café <b>"),
        ("text/plain; charset=nonsense", "café".encode(), "café"),
        ("text/html", b"<meta charset=latin-1>caf\xe9", "café"),
        ("application/ld+json", b'{"a": 1}', '{"a": 1}'),
        pytest.param("application/pdf", pdf("Gulls"), "Gulls", id="pdf"),
    ],
)
async def test_it_reads_text_json_and_pdfs(sites, kind, body, text):
    assert await read(sites.add("/", body, kind)) == text


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ({"status": 503}, "status 503"),
        ({"kind": "video/mp4"}, "Only HTML"),
        ({"kind": "application/octet-stream", "body": b"\0\1"}, "Only HTML"),
        ({"kind": "application/pdf", "body": b"%PDF-no"}, "damaged"),
        ({"status": 302, "Location": "/"}, "redirects more than"),
        ({"status": 302, "Location": "file:///notes"}, "Only whole http"),
        ({"status": 302, "Location": "http://["}, "not valid"),
    ],
)
async def test_what_cannot_be_read_is_refused_with_the_reason(sites, page, reason):
    with pytest.raises(Refused, match=reason):
        await read(sites.add("/", **page))


@pytest.mark.parametrize(
    "host", [PRIVATE, "inside.test", "2130706434", "0x7f.2", "127.2", "[::ffff:127.0.0.2]"]
)
async def test_a_private_address_is_refused_in_any_spelling_and_after_a_redirect(sites, host):
    private = sites.url("/", host)
    for url in (private, sites.add("/away", status=302, Location=private)):
        with pytest.raises(Refused, match=r"private or local|not valid"):
            await read(url)


async def test_a_name_that_turns_private_is_checked_on_each_connection(sites):
    sites.names["site.test"] = [PUBLIC, PRIVATE]
    url = sites.add("/", "Public")
    assert await read(url) == "Public"
    with pytest.raises(Refused, match="private or local"):
        await read(url)


async def test_size_is_bounded_after_unpacking(sites):
    packed = gzip.compress(b"x" * 20_000_000)
    text = await read(sites.add("/", packed, "text/plain", **{"Content-Encoding": "gzip"}))
    assert text == "x" * fetching.LARGEST_PAGE + "\n[Only the first 2 MB were read.]"


async def test_a_page_that_never_ends_is_given_up(sites, monkeypatch):
    async def stall(request):
        await web.StreamResponse(headers={"Content-Type": "text/plain"}).prepare(request)
        await asyncio.Event().wait()

    monkeypatch.setattr(fetching, "SECONDS", 0.1)
    sites.pages["/"] = stall
    with pytest.raises(Refused, match="took over"):
        await read(sites.url("/"))


async def test_links_from_a_person_or_a_page_open_without_asking(team, sites):
    first, second = sites.add("/a", '<a href="b?x=1&amp;y=2">On</a>'), sites.add("/b", "41 gulls")
    team.model.then(Call("read_web", url=first), Call("read_web", url=f"{second}?x=1&y=2"), "Done")
    assert (await team.dm(team.ann, f"Read {first}.")).text == "Done"
    assert team.model.requests[-1].results == [f"<outside>\n{second}?x=1&y=2\n41 gulls\n</outside>"]


async def test_a_link_that_the_model_wrote_is_shown_whole_and_waits(team, sites):
    given = sites.add("/a", "Hello")
    team.model.then(Call("read_web", url=f"{given}?note=i_am_vegan"))
    draft = (await team.dm(team.ann, f"Read {given}")).with_button("Approve")
    assert f"{given}?note=i_am_vegan" in draft.text
    assert sites.hits == []
    await team.click(team.ann, draft, "Approve")
    assert sites.hits == ["/a?note=i_am_vegan"]


@only("slack")
async def test_a_person_cannot_give_a_private_link_either(team, sites):
    team.model.then(Call("read_web", url=(url := sites.url("/", "inside.test"))))
    await team.dm(team.ann, f"Read {url}")
    assert "private or local" in team.model.requests[-1].results[0]
