"""The video helper, with the real ffmpeg."""

import base64
import re
import subprocess
from pathlib import Path

import pytest

from scrubjay.workspace.availability import has
from tests.conftest import only
from tests.standins import Call
from tests.tools.test_shell_sandbox import needs_a_sandbox  # noqa: F401

pytestmark = [only("slack"), pytest.mark.skipif(not has("ffmpeg"), reason="needs ffmpeg")]


def ffmpeg(arguments, given=None):
    command = ["ffmpeg", "-v", "error", *arguments.split()]
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def colour(jpeg):
    pixel = ffmpeg("-i - -vf scale=1:1 -pix_fmt rgb24 -f rawvideo -", base64.b64decode(jpeg))
    return ("red", "green", "blue")[pixel.index(max(pixel))]


async def watch(team, content, **arguments):
    """The helper's last request, once a person has attached the video and had the report."""

    def script(request):
        if "You are a helper" in request.system:
            path = re.search(r"attachments/\S+mp4", request.text)[0]
            return "Seen" if request.results else Call("video_frames", path=path, **arguments)
        if "Saved attachments" in "".join(request.results[-1:]):
            return Call("start_helper", kind="video", task=request.results[-1])
        return "Relayed" if "A helper has finished" in request.last else "OK"

    team.model.script = script
    team.model.then(Call("save_attachments"))
    await team.chat.dm(team.ann, "what happens?", files=[("clip.mp4", "video/mp4", content)])
    await team.chat.posted("Relayed")
    return [request for request in team.model.requests if "You are a helper" in request.system][-1]


async def test_an_attached_video_reaches_the_helper_as_frames_in_order(team):
    scenes = "color=red:1280x720:d=1:r=5[a];color=blue:1280x720:d=1:r=5[b];[a][b]concat"
    ffmpeg(f"-filter_complex {scenes} -c:v mpeg4 clip.mp4")
    request = await watch(team, Path("clip.mp4").read_bytes(), count=2)
    assert "It lasts 2.0 seconds. The frames are from these seconds: 0.50, 1.50" in request.text
    frames = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", str(request.raw))
    assert list(map(colour, frames)) == ["red", "blue"]


@pytest.mark.parametrize(("count", "told"), [(2, "no video"), (9, "less than or equal to 8")])
async def test_a_broken_video_or_too_many_frames_is_refused(team, count, told):
    assert told in (await watch(team, b"\0not a video", count=count)).results[0]
