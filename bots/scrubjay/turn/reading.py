"""Reads what comes with a message: its attachments, and what was said around it."""

import asyncio
import io
from contextlib import suppress
from dataclasses import dataclass, field

from scrubjay.chat.events import File, now
from scrubjay.chat.syntax import command_in
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.note import printable
from scrubjay_memory.secrets import blank
from scrubjay_queue.outbox import PlatformError

MOST_FILES, LARGEST_FILE, LARGEST_IMAGE, MOST_PAGES = 5, 10_000_000, 3_700_000, 100
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_OF_A_THREAD, _NEARBY = 50, 10
# Context is not worth more of a wait than this.
_PATIENCE = 3.0
_PLATFORM_FAILS = (PlatformError, TimeoutError)


@dataclass
class Attached:
    texts: list[Message] = field(default_factory=list)
    images: list[tuple[bytes, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def part_ids(message_id: str) -> list[str]:
    """The ids under which a message's forwarded text and files are kept."""
    return [f"{message_id}:part{number}" for number in range(MOST_FILES + 1)]


async def attachments(call: Call, files: bool) -> Attached:
    event, found, message = call.event, Attached(), call.as_message()
    room = call.scene.settings.context_bytes // 5 // max(1, len(event.files[:MOST_FILES]))

    def keep(number: int, name: str, text: str) -> None:
        shown = text.encode()[:room].decode(errors="ignore")
        if shown != text:
            found.problems.append(f"I read only the first {len(shown):,} characters of {name}.")
        part = {"id": part_ids(event.id)[number], "speaker": name, "text": shown}
        data = {
            "outside": True,
            "trusted": False,
            "repeats": (f"{call.audience.history}/{event.id}",),
        }
        found.texts.append(message.but(**part | data))

    if event.forwarded:
        keep(0, "a forwarded message", event.forwarded)
    for number, file in enumerate(event.files if files else (), 1):
        try:
            if number > MOST_FILES:
                raise Refused(f"I take {MOST_FILES} files a message")
            content = await _read(call, file)
            if isinstance(content, str):
                keep(number, f"the file {file.name}", content)
            else:
                found.images.append(content)
        except (Refused, *_PLATFORM_FAILS) as cause:
            found.problems.append(f"I cannot read {file.name}: {cause}.")
            if number <= MOST_FILES:  # the model may still save it to the workspace
                keep(number, f"the file {file.name}", "(It is attached, but could not be read.)")
    return found


async def around(call: Call) -> list[Message]:
    """The messages before this one, in its thread or else its channel. Empty if that fails."""
    scene, limit = call.scene, _NEARBY if call.event.stands_alone else _OF_A_THREAD
    with suppress(*_PLATFORM_FAILS):
        async with asyncio.timeout(_PATIENCE):
            events = await scene.platform.earlier(call.event, limit)
            hidden = await call.memory.history.hidden(call.audience.history, [e.id for e in events])
            events = [e for e in events if e.id not in hidden and not command_in(e)]
            users = list({event.user for event in events})
            people = dict(zip(users, await asyncio.gather(*map(scene.person, users)), strict=True))
            audience = await scene.audience(list(people.values()))
            messages = []
            days = scene.settings.history_days
            for event in events:
                if people[event.user].has_erased(event.at) or (
                    days and (now() - event.at).days >= days
                ):
                    continue
                text = await scene.with_names(f"{event.text}\n{_quoted(event.forwarded)}".strip())
                said = event.but(text=blank(printable(text)), place=scene.place)
                messages.append(
                    Call(scene, said, people[event.user], audience, call.id).as_message()
                )
            return messages
    return []


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


async def _read(call: Call, file: File) -> str | tuple[bytes, str]:
    file = await call.scene.platform.locate(call.event, file)
    limit = LARGEST_IMAGE if file.type in _IMAGES else LARGEST_FILE
    content = None if file.size > limit else await call.scene.platform.download(file, limit + 1)
    if content is None or len(content) > limit:
        raise Refused(f"it is over the limit of {limit / 1e6:g} MB")
    if file.type in _IMAGES:
        return content, file.type
    if file.type == "application/pdf":
        return await asyncio.to_thread(pdf_text, content)
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := content.decode("utf-8-sig")):
            return text.strip() or "(empty)"
    raise Refused("I read UTF-8 text and code, PDFs, and PNG, JPEG, GIF and WebP images")


def pdf_text(content: bytes) -> str:
    from pypdf import PdfReader

    try:
        pages = PdfReader(io.BytesIO(content)).pages
        text = "" if len(pages) > MOST_PAGES else "\n\n".join(page.extract_text() for page in pages)
    except Exception:  # pypdf raises all kinds on a broken file
        raise Refused("the PDF is damaged or locked") from None
    if len(pages) > MOST_PAGES:
        raise Refused(f"it is over the limit of {MOST_PAGES} pages")
    if not text.strip():
        raise Refused("the PDF holds no text, only pictures")
    return text
