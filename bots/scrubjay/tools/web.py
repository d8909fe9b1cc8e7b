"""The web reader."""

from pydantic import Field

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.tools.addresses import web_url
from scrubjay.tools.page_text import part_of
from scrubjay.turn.call import Call


def draft_to_open(url: str, context: Context) -> str | None:
    """A URL that the model wrote could carry notes away, so a person sees all of it first."""
    sent = web_url(url)
    given = context.given_links()
    if url in given or url in {link.partition("#")[0] for link in given}:
        return None
    return f"Open this link, which I wrote myself:\n{sent}"


class ReadWeb(Tool):
    """Read a public web page, text file or PDF. A link copied exactly from a person or a result
    opens at once; any other needs the person's approval."""

    name = "read_web"
    seconds = 30
    url: str
    part: int = Field(1, ge=1)
    """Which part of a long page."""

    async def draft(self, context: Context) -> str | None:
        return draft_to_open(self.url, context)

    async def run(self, context: Context) -> Result:
        from scrubjay.tools.fetching import fetch_text

        url, text = await fetch_text(web_url(self.url))
        return Result(text=f"{url}\n{part_of(text, self.part)}", outside=True, gives_links=True)


_OFFER = Offer([ReadWeb])


async def offer(call: Call) -> Offer:
    return _OFFER
