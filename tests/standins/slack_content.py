"""Slack's limits on messages and views, and what a reader sees of them."""

import json
import re

from .chat import nested
from .server import require

BLOCKS = {"actions", "context", "divider", "header", "image", "input", "markdown", "rich_text"}
BLOCKS |= {"section", "table"}
BROADCAST = re.compile(r"<!(channel|here|everyone|subteam)")
BARE_BROADCAST = re.compile(r"(?<!\w)@(channel|here|everyone)\b")


def escape(text):
    """Escape typed text as Slack does, keeping the references that its composer makes."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"&lt;((?:[@#][UCGD]|!subteam\^S)[A-Z0-9]+(?:\|[^&]*)?)&gt;", r"<\1>", text)


def unescape(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def shared_message(text, ts):
    """The attachment that carries a message forwarded from elsewhere."""
    return {
        "id": 1,
        "is_share": True,
        "is_msg_unfurl": True,
        "ts": ts,
        "author_name": "Someone",
        "channel_id": "C0ELSEWHERE",
        "text": escape(text),
        "fallback": f"Someone: {escape(text)}",
        "mrkdwn_in": ["text"],
        "footer": "Slack Conversation",
    }


def _fits(text, limit, what):
    fits = isinstance(text, str) and 0 < len(text) <= limit
    require(fits, "invalid_blocks", f"{what} takes 1 to {limit} characters")


def _unique(items, key):
    values = [item[key] for item in items if key in item]
    require(len(values) == len(set(values)), "invalid_blocks", f"{key} repeats")
    for value in values:
        _fits(value, 255, key)


def _check_part(part):
    match part.get("type"):
        case "button":
            require(part["text"]["type"] == "plain_text", "invalid_blocks", "label is not plain")
            _fits(part["text"]["text"], 75, "a button label")
            _fits(part.get("value", "-"), 2000, "a button value")
        case "mrkdwn" | "plain_text":
            _fits(part.get("text"), 3000, "a text object")
        case "markdown":
            require(part.get("text"), "invalid_blocks", "empty markdown")
        case "header":
            _fits(part["text"]["text"], 150, "a header")
        case "section":
            require(part.get("text") or part.get("fields"), "invalid_blocks", "empty section")
        case "actions" | "context" as kind:
            limit = 25 if kind == "actions" else 10
            require(0 < len(part.get("elements", ())) <= limit, "invalid_blocks", f"{kind} size")
        case "plain_text_input":
            _fits(part.get("initial_value") or "-", 3000, "an initial value")


def _check_blocks(blocks, limit):
    require(len(blocks) <= limit, "invalid_blocks", f"more than {limit} blocks")
    _unique(blocks, "block_id")
    for block in blocks:
        require(block.get("type") in BLOCKS, "invalid_blocks", f"type {block.get('type')}")
        _unique(nested(block), "action_id")
    for part in nested(blocks):
        _check_part(part)
    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    require(markdown <= 12_000, "msg_blocks_too_long")


def check_message(body, text_limit=40_000):
    text, blocks, markdown = body.get("text"), body.get("blocks"), body.get("markdown_text")
    require(text or blocks or markdown, "no_text")
    require(not (markdown and (text or blocks)), "markdown_text_conflict")
    require(len(markdown or "") <= 12_000 and len(text or "") <= text_limit, "msg_too_long")
    _check_blocks(blocks or [], 50)
    if metadata := body.get("metadata"):
        named = re.fullmatch(r"[\w-]+", metadata.get("event_type", ""))
        require(named, "invalid_metadata_format", "event_type")
        require(isinstance(metadata.get("event_payload"), dict), "invalid_metadata_schema")


def _check_any_view(view):
    _fits(view.get("private_metadata") or "-", 3000, "private_metadata")
    _fits(view.get("callback_id") or "-", 255, "callback_id")
    require("blocks" in view, "invalid_arguments", "a view needs blocks")
    _check_blocks(view["blocks"], 100)
    require(len(json.dumps(view, ensure_ascii=False).encode()) <= 250_000, "view_too_large")


def check_home(view):
    modal_keys = view.keys() & {"title", "submit", "close"}
    require(view.get("type") == "home" and not modal_keys, "invalid_arguments", "not a home view")
    _check_any_view(view)
    markdown = any(block["type"] == "markdown" for block in view["blocks"])
    require(not markdown, "invalid_arguments", "markdown blocks are for messages only")


def check_view(view):
    require(view.get("type") == "modal" and "title" in view, "invalid_arguments", "not a modal")
    for key in view.keys() & {"title", "submit", "close"}:
        _fits(view[key]["text"], 24, key)
    _check_any_view(view)
    asks = any(block["type"] == "input" for block in view["blocks"])
    require("submit" in view or not asks, "invalid_arguments", "an input needs a submit button")


def pings_a_crowd(body):
    texts = [body.get("text") or "", body.get("markdown_text") or ""]
    for part in nested(body.get("blocks")):
        kind = part.get("type")
        if kind in ("mrkdwn", "markdown"):
            texts.append(part["text"])
        parsed = kind == "mrkdwn" and not part.get("verbatim")
        if kind in ("broadcast", "usergroup") or (parsed and BARE_BROADCAST.search(part["text"])):
            return True
    return any(BROADCAST.search(text) for text in texts)


def texts_in(value):
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    if not isinstance(value, dict) or value.get("type") == "button":
        return []
    return [value["text"]] if isinstance(value.get("text"), str) else texts_in([*value.values()])


def buttons_in(block, index):
    """By label, each as a click on it is reported."""
    ids = {"block_id": block.get("block_id", f"b{index}"), "action_id": "auto"}
    return {p["text"]["text"]: ids | p for p in nested(block) if p.get("type") == "button"}


def show(post, body):
    """Make `post` read as this request would on screen, where blocks hide the fallback text."""
    blocks = body.get("blocks") or []
    text = "\n".join(texts_in(blocks)) if blocks else body.get("markdown_text") or body["text"]
    post.text, post.raw, post.buttons = unescape(text), body, {}
    for index, block in enumerate(blocks):
        for label, action in buttons_in(block, index).items():
            post.buttons[label], post.offered[label] = action.get("value"), action
    if body.get("metadata"):
        post.delivery = body["metadata"]["event_payload"].get("id")
