"""The tools that move files between a conversation and its workspace."""

import asyncio
import re
from pathlib import Path, PurePosixPath

from pydantic import Field

from scrubjay.agent.tools import Context, Result, Tool
from scrubjay.chat.events import File
from scrubjay.chat.posts import Upload
from scrubjay.turn.call import Call
from scrubjay.workspace import folder
from scrubjay.workspace.folder import MB
from scrubjay_memory.errors import Refused
from scrubjay_queue.outbox import PlatformError

# Discord takes 10 MiB from a bot in any server.
LARGEST_SENT, LARGEST_SAVED = 10 * MB, 100 * MB
MOST_FILES = 10
_SENT = "The file was sent."


class SendFile(Tool):
    """Send a file of up to 10 MB from the workspace to this conversation."""

    name = "send_file"
    seconds = 600
    path: str = Field(max_length=1000)

    async def run(self, context: Context) -> Result:
        call, path = context.call, folder.relative(self.path)
        if sum(result.text == _SENT for _, result in context.earlier) >= MOST_FILES:
            raise Refused(f"A turn sends {MOST_FILES} files. Put the rest in one archive.")
        content = await asyncio.to_thread(folder.read, _workspace(call), path, LARGEST_SENT)
        if not content:
            raise Refused(f"{path} is empty.")
        name = _plain(path.name)
        upload = Upload(name=name, content=content, path=str(_workspace(call) / path))
        # Sent from here, so that the bytes stay out of Redis and the model hears of a refusal.
        sent = await call.scene.say(f"file:{call.id}", [call.publicly(name).but(upload=upload)])
        if not all(sent):
            raise Refused("The chat refused the file. The bot may lack the right to attach files.")
        return Result(text=_SENT)


class SaveAttachments(Tool):
    """Save the files attached to the newest message, of any type, into the workspace."""

    name = "save_attachments"
    seconds = 600

    async def run(self, context: Context) -> Result:
        if not (files := context.call.event.files):
            raise Refused("The newest message has no attachment.")
        lines = []
        for file in files[:MOST_FILES]:
            try:
                lines.append(f"Saved {await _save(context.call, file)}")
            except (Refused, PlatformError) as cause:
                lines.append(f"{file.name} was not saved: {cause}")
        if len(files) > MOST_FILES:
            lines.append(f"Only the first {MOST_FILES} were taken.")
        return Result(text="\n".join(lines), outside=True)


async def _save(call: Call, file: File) -> PurePosixPath:
    platform, workspace = call.scene.platform, _workspace(call)
    file = await platform.locate(call.event, file)
    used = await asyncio.to_thread(folder.size, workspace)
    room = min(LARGEST_SAVED, max(0, call.scene.settings.workspaces.disk_mb * MB - used))
    content = None if file.size > room else await platform.download(file, room + 1)
    if content is None or len(content) > room:
        raise Refused(f"there is room for a file of {room / MB:.3g} MB.")
    # The id keeps two files of one name apart, and lets a retry write the same place.
    path = PurePosixPath("attachments", _plain(file.id), _plain(file.name))
    await asyncio.to_thread(folder.write, workspace, path, content)
    return path


def _workspace(call: Call) -> Path:
    return call.scene.settings.workspace(call.audience.history)


def _plain(name: str) -> str:
    """One part of a path, which needs no quoting and fits any file system."""
    return re.sub(r"[^\w.-]", "_", name)[-60:].lstrip(".-") or "file"
