"""Frames of a video in the workspace, for the model to look at."""

import re
from dataclasses import replace

from pydantic import Field

from scrubjay.agent.tools import Context, Offer, Result, Tool
from scrubjay.turn.call import Call
from scrubjay.workspace import folder, sandbox
from scrubjay.workspace.availability import available, has
from scrubjay.workspace.walls import Walls
from scrubjay_memory.errors import Refused

AT_ONCE, A_TASK = 8, 48
_SCALE = "scale='min(768,iw)':'min(768,ih)':force_original_aspect_ratio=decrease"
_JPEG, _LARGEST_FRAME = b"\xff\xd8", 1_000_000


class Frames(Tool):
    """Look at evenly spaced frames of a video in the workspace. Narrow the span to see more."""

    name = "video_frames"
    seconds = 600
    path: str = Field(max_length=1000)
    count: int = Field(6, ge=1, le=AT_ONCE)
    start: float = Field(0, ge=0, allow_inf_nan=False)
    """In seconds."""
    end: float | None = Field(None, gt=0, allow_inf_nan=False)
    """In seconds; the end of the video by default."""

    async def run(self, context: Context) -> Result:
        if sum(len(result.images) for _, result in context.earlier) + self.count > A_TASK:
            raise Refused(f"A task may look at {A_TASK} frames.")
        walls = Walls.around(context.call.scene.settings, context.call.audience.history)
        # A video can name other files and URLs, and can be made to attack its decoder.
        walls = replace(walls, network=False, read_only=True)
        source = f"file:{folder.INSIDE}/{folder.relative(self.path)}"
        length = await _length(walls, source)
        span = min(self.end or length, length) - self.start
        if span <= 0:
            raise Refused(f"That span is empty. The video lasts {length:.1f} seconds.")
        times = [self.start + span * (n + 0.5) / self.count for n in range(self.count)]
        frames = {at: frame for at in times if (frame := await _frame(walls, source, at))}
        if not frames:
            raise Refused("No picture could be read from that span.")
        shown = ", ".join(f"{at:.2f}" for at in frames)
        return Result(
            text=f"It lasts {length:.1f} seconds. The frames are from these seconds: {shown}.",
            images=[(frame, "image/jpeg") for frame in frames.values()],
            outside=True,
        )


async def _length(walls: Walls, source: str) -> float:
    asked = ("-show_entries", "format=duration", "-of", "csv=p=0")
    outcome = await sandbox.run(walls, ["ffprobe", "-v", "quiet", *asked, source])
    if outcome.status != 0 or not re.fullmatch(rb"\d+\.\d+\s*", outcome.output):
        raise Refused("The workspace has no video of a known length at that path.")
    return float(outcome.output)


async def _frame(walls: Walls, source: str, at: float) -> bytes | None:
    # By default ffmpeg starts threads for every core, and each counts against the limits.
    reading = ("-filter_threads", "1", "-threads", "2", "-ss", f"{at:.3f}", "-i", source)
    writing = ("-frames:v", "1", "-vf", _SCALE, "-threads", "1", "-q:v", "5", "-f", "mjpeg", "-")
    outcome = await sandbox.run(walls, ["ffmpeg", "-v", "quiet", "-nostdin", *reading, *writing])
    whole = outcome.status == 0 and outcome.output.startswith(_JPEG)
    return bytes(outcome.output) if whole and len(outcome.output) <= _LARGEST_FRAME else None


async def offer(call: Call) -> Offer:
    ready = call.person.may_automate and has("ffmpeg") and has("ffprobe")
    return Offer([Frames] if ready and await available(call.scene.settings) else ())
