"""Posts as Block Kit, and Slack's message text as plain text."""

import html
import re
from typing import Any

from scrubjay.chat.posts import Button, Post
from scrubjay.chat.splitting import split_post, split_text

Block = dict[str, Any]
_MARKDOWN, _SECTION, _NOTIFICATION, _INPUT = 12_000, 3000, 3000, 3000
_PING = re.compile(
    r"<(?=@[UWB]|!(?:channel|here|everyone|group|subteam))|@(?=channel|here|everyone)"
)
_ENTITY = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def disarm(markdown: str) -> str:
    """A zero-width space breaks each mention, and leaves other angle brackets as they are."""
    return _PING.sub("\\g<0>\u200b", markdown)


def split(post: Post) -> list[Post]:
    if post.markdown:
        return split_post(post, _MARKDOWN, lambda text: len(disarm(text)))
    return split_post(post, _SECTION, _escaped)


def _escaped(text: str) -> int:
    return len(escape(text))


def plain(text: str) -> Block:
    return {"type": "plain_text", "text": escape(text), "emoji": False}


def section(text: str) -> Block:
    return {"type": "section", "text": plain(text)}


def actions(buttons: tuple[Button, ...]) -> Block:
    elements = [
        {
            "type": "button",
            "text": plain(button.label),
            "value": button.command,
            # Each needs an id of its own. It also carries the label of the form to open.
            "action_id": f"jay:{number}:{button.asks}",
        }
        for number, button in enumerate(buttons)
    ]
    return {"type": "actions", "elements": elements}


def message(post: Post, *, as_markdown: bool = True) -> dict[str, Any]:
    """`text` is what a notification shows."""
    if post.markdown and as_markdown:
        blocks: list[Block] = [{"type": "markdown", "text": disarm(post.text)}]
    else:
        blocks = [section(part.text) for part in split(post.but(markdown=False, replaces=""))]
    if post.link:
        link = {"type": "mrkdwn", "text": f"<{escape(post.link)}|The message>", "verbatim": True}
        blocks.append({"type": "context", "elements": [link]})
    if post.buttons:
        blocks.append(actions(post.buttons))
    for part in post.sections:
        blocks += [
            section(text) for text in split_text(part.text, _SECTION, _escaped, fences=False)
        ]
        blocks += [actions(part.buttons)] if part.buttons else []
    notification = re.sub(r"&\w*$", "", disarm(escape(post.text))[:_NOTIFICATION])
    return {"text": notification, "blocks": blocks}


def form(label: str, initial: str, metadata: str) -> Block:
    field: Block = {"type": "plain_text_input", "action_id": "text", "multiline": True}
    if 0 < len(initial) <= _INPUT:
        field["initial_value"] = initial
    return {
        "type": "modal",
        "callback_id": "jay",
        "private_metadata": metadata,
        "title": plain(label[:24]),
        "submit": plain("Send"),
        "blocks": [{"type": "input", "block_id": "text", "label": plain(label), "element": field}],
    }


def read(text: str) -> str:
    """What the person typed. Mentions of people stay as <@ID>, for the worker to name."""

    def entity(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target.startswith("@"):
            return f"<{target}>"
        if target.startswith("#"):
            return f"#{label or target[1:]}"
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label and label not in target else label or target

    text = _ENTITY.sub(entity, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
