"""What every request passes: the checks of host, origin, sign-in and form token."""

import hmac
import logging

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from redis import RedisError
from yarl import URL

from scrubjay.console import rendering, signing_in
from scrubjay.console.viewer import APP, FORM, VIEWER, NotSignedIn, recognise
from scrubjay.store.room import explain
from scrubjay_memory.errors import Refused

log = logging.getLogger(__name__)
# Room for the longest note in any script, at twelve encoded bytes a character.
LARGEST_FORM = 1024 * 1024
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OPEN_TO_ALL = (rendering.stylesheet, signing_in.offer, signing_in.sign_in)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    # Never the path, which may be a sign-in link. With no-referrer, forms would send no Origin.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}
_WORDING = {
    404: "There is no such page.",
    405: "There is no such page.",
    413: "That is over 1 MB, so nothing was saved. Go back, and split it into shorter notes.",
}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        await _admit(request)
        response = await handler(request)
    except web.HTTPClientError as error:
        response = rendering.problem(request, error.status, _WORDING.get(error.status, error.text))
    except NotSignedIn as error:
        response = rendering.problem(request, 401, str(error))
    except Refused as refusal:
        response = rendering.problem(request, 503, str(refusal))
    except RedisError as error:
        response = rendering.problem(request, 503, explain(error, request.app[APP].settings))
    except Exception:
        log.exception("The console failed in %s", request.match_info.handler.__name__)
        response = rendering.problem(request, 500, "That failed. The console's log says why.")
    response.headers.update(_HEADERS)
    return response


async def _admit(request: web.Request) -> None:
    address = URL(request.app[APP].settings.console.address)
    try:
        asked = URL(f"http://{request.headers.get(hdrs.HOST, '')}")
    except ValueError:
        asked = URL()
    # Another site can point its own name at this machine.
    if asked.host not in (address.host, *_LOOPBACK):
        raise web.HTTPMisdirectedRequest(
            text="The console has another address. Whoever runs it can set SCRUBJAY_CONSOLE__URL."
        )
    if request.method == hdrs.METH_POST:
        ours = [address, asked] if asked.host in _LOOPBACK else [address]
        if request.headers.get(hdrs.ORIGIN) not in [str(url.origin()) for url in ours]:
            raise web.HTTPForbidden(text="That form came from another site, so nothing was done.")
        request[FORM] = await _fields(request)
    if request.match_info.handler in _OPEN_TO_ALL:
        return
    viewer = request[VIEWER] = await recognise(request)
    if FORM in request:
        token = request[FORM].get("token", "").encode(errors="replace")
        if not hmac.compare_digest(token, viewer.token.encode()):
            raise web.HTTPForbidden(text="That form is from another sign-in. Open the page again.")


async def _fields(request: web.Request) -> dict[str, str]:
    try:
        return {name: v for name, v in (await request.post()).items() if isinstance(v, str)}
    except (ValueError, LookupError, ConnectionError):
        raise web.HTTPBadRequest(text="That form could not be read, so nothing was done.") from None
