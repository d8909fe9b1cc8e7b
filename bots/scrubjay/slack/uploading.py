"""Sends a file: Slack names a URL, takes the bytes there, and is then told where to share them."""

from typing import Any

from yarl import URL

from scrubjay.chat.posts import Post
from scrubjay.slack import blocks
from scrubjay.slack.api import Api, slack_errors
from scrubjay_queue.outbox import Undeliverable, Unreachable

# Slack shares a file some time after it has answered. We allow this many seconds for that.
SHARED_WITHIN = 15


async def upload(api: Api, post: Post, delivery: str) -> str:
    file, client = post.upload, api.client
    assert file
    assert client.session
    with slack_errors():
        slot = await client.files_getUploadURLExternal(filename=file.name, length=len(file.content))
        url = URL(slot["upload_url"], encoded=True)  # it is signed, and needs no token
        async with client.session.post(url, data=file.content, allow_redirects=False) as response:
            if response.status != 200:
                passing = response.status >= 500 or response.status == 429
                raise (Unreachable if passing else Undeliverable)(
                    f"Slack answered {response.status}"
                )
        await client.files_completeUploadExternal(
            files=[{"id": slot["file_id"], "title": file.name}],
            channel_id=post.place.channel,
            thread_ts=post.place.thread or None,
            # This method takes no metadata, so a block's id marks the delivery.
            blocks=[blocks.section(post.text) | {"block_id": delivery}],
        )
    return str(slot["file_id"])


def carries(message: dict[str, Any], delivery: str) -> bool:
    return any(block.get("block_id") == delivery for block in message.get("blocks") or ())
