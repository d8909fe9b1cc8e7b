"""The browser helper's tools.

They are a chosen few of Playwright's, whose full set can read and write files and run code
outside the page.
"""

import re
from typing import Annotated, ClassVar

from pydantic import Field

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.tools.addresses import web_url
from scrubjay.tools.browser_session import Browser, browser_for, page_url
from scrubjay.tools.mcp_tools import in_full
from scrubjay.tools.page_text import part_of
from scrubjay.tools.web import draft_to_open
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.note import printable

# Playwright would take a selector too, which no draft could describe.
Ref = Annotated[str, Field(pattern=r"^(f\d+)?e\d+$", description="The element's ref, such as e7.")]


class Open(Tool):
    """Go to a URL and read the page. This is the way to follow a link: one copied exactly from
    your task or a page opens at once, and any other needs the person's approval."""

    name = "browser_open"
    url: str

    async def draft(self, context: Context) -> str | None:
        return draft_to_open(self.url, context)

    async def run(self, context: Context) -> Result:
        async with browser_for(context.call).in_use() as browser:
            answer = await browser.go(web_url(self.url))
            if "ERR_SOCKS_CONNECTION_FAILED" in answer.text and answer.failed:
                raise Refused("The site is unreachable, or at a private or local address.")
            if answer.failed:
                return Result(text=answer.text, outside=True)
            return await _page(browser)


class Read(Tool):
    """Read the page as it is now."""

    name = "browser_read"
    part: int = Field(1, ge=1)
    """Which part of a long page."""

    async def run(self, context: Context) -> Result:
        async with browser_for(context.call).in_use() as browser:
            return await _page(browser, self.part)


class Screenshot(Tool):
    """See the page."""

    name = "browser_screenshot"

    async def run(self, context: Context) -> Result:
        async with browser_for(context.call).in_use() as browser:
            answer = await browser.do("take_screenshot", type="jpeg", scale="css")
        text = "The screenshot follows." if answer.images else answer.text
        return Result(text=text, images=answer.images, outside=True)


class _Action(Tool):
    """Any of these can submit something. The fields are Playwright's arguments."""

    safe_to_repeat = False
    playwright: ClassVar[str]
    verb: ClassVar[str]

    async def draft(self, context: Context) -> str | None:
        details = self.model_dump(exclude={"target"})
        shown = f"\n{in_full(details)}" if details else ""
        async with browser_for(context.call).in_use() as browser:
            browser.drafted[context.call.id] = where = await self._where(browser)
        return f"{self.verb} {where}{shown}"

    async def run(self, context: Context) -> Result:
        async with browser_for(context.call).in_use() as browser:
            if browser.drafted.pop(context.call.id, None) != await self._where(browser):
                raise Refused("The page changed or closed while the draft waited. Open it again.")
            answer = await browser.do(self.playwright, **self.model_dump())
        # No links are given: these words may be the model's own, or its script's.
        said = answer.text if answer.failed else f"Done. Read the page to see it.\n{answer.text}"
        return Result(text=said, outside=True)

    async def _where(self, browser: Browser) -> str:
        """In the page's words, since the model's could describe another element."""
        outline = await browser.page()
        page = page_url(outline) or "the open page"
        if (ref := self.model_dump().get("target")) is None:
            return printable(f"on {page}")
        line = next((line for line in outline.splitlines() if f"[ref={ref}]" in line), None)
        if line is None:
            raise Refused(f"The page has no {ref} now. Read it, or open it again.")
        element = re.sub(r" \[(ref=\w+|cursor=\w+|active)\]", "", line).strip(" -:")
        return printable(f"{element[:300]} on {page}")


class Click(_Action):
    """Click an element, once the person approves."""

    name, playwright, verb = "browser_click", "click", "Click"
    target: Ref


class Type(_Action):
    """Fill in a field, once the person approves."""

    name, playwright, verb = "browser_type", "type", "Type into"
    target: Ref
    text: str
    submit: bool = False
    """Press Enter afterwards."""


class Choose(_Action):
    """Choose options of a drop-down list, once the person approves."""

    name, playwright, verb = "browser_choose", "select_option", "Choose in"
    target: Ref
    values: list[str]


class Press(_Action):
    """Press a key, such as Escape or PageDown, once the person approves."""

    name, playwright, verb = "browser_press", "press_key", "Press a key"
    key: str


class Dialog(_Action):
    """Accept or dismiss the page's dialog, once the person approves."""

    name, playwright, verb = "browser_dialog", "handle_dialog", "Answer the dialog"
    accept: bool


class Script(_Action):
    """Run JavaScript in the page, once the person approves."""

    name, playwright, verb = "browser_script", "evaluate", "Run a script"
    function: str
    """Such as `() => document.title`."""


async def _page(browser: Browser, part: int = 1) -> Result:
    return Result(text=part_of(await browser.page(), part), outside=True, gives_links=True)


_OFFER = Offer([Open, Read, Screenshot, Click, Type, Choose, Press, Dialog, Script])


async def offer(call: Call) -> Offer:
    return _OFFER
