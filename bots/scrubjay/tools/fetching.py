"""Fetches one URL under the address rule, and makes text of what comes back."""

import asyncio
import codecs
import re
from contextlib import suppress

import aiohttp
from yarl import URL

from scrubjay.tools.addresses import NotPublic, public_socket, web_url
from scrubjay.tools.page_text import html_text
from scrubjay.turn.reading import LARGEST_FILE, pdf_text
from scrubjay_memory.errors import Refused

SECONDS, MOST_REDIRECTS, LARGEST_PAGE = 20.0, 8, 2_000_000
_HEADERS = {"User-Agent": "Scrubjay", "Accept": "text/html, text/*;q=0.9, */*;q=0.8"}
_HTML = ("text/html", "application/xhtml+xml")
_TEXT = re.compile(r"text/.*|application/(.*\+)?(json|x-ndjson|xml|yaml|javascript|octet-stream)")


async def fetch_text(url: URL) -> tuple[URL, str]:
    """Where the redirects ended, and the text there.

    A refusal is not marked as outside data, so it holds none of the server's words.
    """
    connector = aiohttp.TCPConnector(socket_factory=public_socket)
    try:
        async with (
            asyncio.timeout(SECONDS),
            aiohttp.ClientSession(connector=connector, headers=_HEADERS) as session,
        ):
            for _ in range(MOST_REDIRECTS + 1):
                async with session.get(url, allow_redirects=False) as response:
                    if response.status // 100 != 3 or "Location" not in response.headers:
                        return url, await _text(response)
                    url = web_url(str(url.join(URL(response.headers["Location"]))))
    except TimeoutError:
        raise Refused(f"The page took over {SECONDS:g} seconds.") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise Refused(_reason(error)) from None
    raise Refused(f"The page redirects more than {MOST_REDIRECTS} times.")


async def _text(response: aiohttp.ClientResponse) -> str:
    if response.status >= 300:
        raise Refused(f"The server answered with status {response.status}.")
    kind = response.content_type
    if kind != "application/pdf" and not _TEXT.fullmatch(kind):
        raise Refused("Only HTML, text, JSON and PDFs can be read.")
    body = bytearray()
    async for chunk in response.content.iter_chunked(65536):
        body += chunk
        if len(body) > (LARGEST_FILE if body.startswith(b"%PDF-") else LARGEST_PAGE):
            break
    return await asyncio.to_thread(_convert, bytes(body), kind, response.charset, response.url)


def _convert(body: bytes, kind: str, charset: str | None, url: URL) -> str:
    if body.startswith(b"%PDF-") or kind == "application/pdf":
        if len(body) > LARGEST_FILE:
            raise Refused(f"The PDF is over the limit of {LARGEST_FILE / 1e6:g} MB.")
        try:
            return pdf_text(body)
        except Refused as cause:
            raise Refused(f"It cannot be read: {cause}.") from None
    text = _decode(body[:LARGEST_PAGE], charset)
    if "\0" in text[:1000]:
        raise Refused("Only HTML, text, JSON and PDFs can be read.")
    text = html_text(text, url) if kind in _HTML else text
    cut = f"\n[Only the first {LARGEST_PAGE / 1e6:g} MB were read.]"
    return text + cut * (len(body) > LARGEST_PAGE)


def _decode(body: bytes, charset: str | None) -> str:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", body[:2000], re.IGNORECASE)
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(charset or (declared[1].decode() if declared else "utf-8")).name
        # Python's own codecs are no page's, and can be slow or make text that cannot be saved.
        if codec not in ("punycode", "utf-7") and "escape" not in codec:
            return body.decode(codec, "replace").removeprefix("\ufeff")
    return body.decode("utf-8-sig", "replace")


def _reason(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "The site's certificate or TLS set-up is not valid."
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "The site's name was not found."
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, NotPublic):
        return "It leads to a private or local address, and those are never opened."
    if isinstance(error, ValueError):
        return "It leads to a URL that is not valid."
    return "The site could not be reached, or broke off."
