"""Discord's limits on messages and modals, and what a reader sees of them."""

from .chat import nested
from .server import require

ROW, BUTTON, TEXT_INPUT = 1, 2, 4
HAS_THREAD, EPHEMERAL, LOADING, HAS_SNAPSHOT = 1 << 5, 1 << 6, 1 << 7, 1 << 14


def valid(condition, detail):
    require(condition, 50035, f"Invalid Form Body: {detail}")


def parts(body, kind):
    return [part for part in nested(body.get("components")) if part.get("type") == kind]


def _check_components(body):
    valid(len(body.get("components") or ()) <= 5, "more than 5 rows")
    for row in parts(body, ROW):
        valid(0 < len(row["components"]) <= 5, "a row holds 1 to 5 components")
    for button in parts(body, BUTTON):
        valid(len(button.get("label") or "") <= 80, "a label holds 80 characters")
    ids = [part["custom_id"] for part in nested(body) if "custom_id" in part]
    valid(all(0 < len(custom_id) <= 100 for custom_id in ids), "custom_id holds 100 characters")
    valid(len(ids) == len(set(ids)), "custom_id repeats")


def check_message(body, before=None):
    after = (before or {}) | body
    text = after.get("content") or ""
    filled = text.strip() or after.get("embeds") or after.get("components")
    require(filled, 50006, "Cannot send an empty message")
    valid(len(text) <= 2000, "content holds 2000 characters")
    valid(len(str(body.get("nonce", ""))) <= 25, "nonce holds 25 characters")
    _check_components(body)


def check_modal(modal):
    valid(0 < len(modal["title"]) <= 45, "a title holds 45 characters")
    _check_components(modal)
    for part in nested(modal["components"]):
        valid(len(part.get("label") or "") <= 45, "a label holds 45 characters")
    for entry in parts(modal, TEXT_INPUT):
        valid(len(entry.get("value") or "") <= (entry.get("max_length") or 4000), "value too long")


def check_choices(choices):
    valid(len(choices) <= 25, "more than 25 choices")
    for choice in choices:
        valid(0 < len(choice["name"]) <= 100, "a choice's name holds 1 to 100 characters")
        valid(len(str(choice["value"])) <= 100, "a choice's value holds 100 characters")


def snapshot(text, timestamp):
    """A forwarded message, which never names its author."""
    empty = {
        key: [] for key in ("mentions", "mention_roles", "attachments", "embeds", "components")
    }
    times = {"timestamp": timestamp, "edited_timestamp": None}
    return {"message": {"type": 0, "content": text, "flags": 0, **times, **empty}}


def parses_mentions(body):
    allowed = body.get("allowed_mentions")
    return allowed is None or bool(allowed.get("parse"))


def show(post, message, body):
    """Apply a request to a stored message, and make `post` read as it would on screen."""
    for key, empty in (("content", ""), ("embeds", []), ("components", [])):
        if key in body:
            message[key] = body[key] or empty
    embedded = [
        part[key]
        for part in nested(message["embeds"])
        for key in ("title", "description", "name", "value", "text")
        if key in part
    ]
    post.text, post.raw = "\n".join(filter(None, [message["content"], *embedded])), body
    post.buttons = {b.get("label"): b.get("custom_id") for b in parts(message, BUTTON)}
    post.offered.update(post.buttons)


def filled_in(component, typed):
    """A modal's component as Discord returns it on submission."""
    kind = component["type"]
    if kind == TEXT_INPUT:
        return {"type": kind, "custom_id": component["custom_id"], "value": typed}
    if "component" in component:
        return {"type": kind, "component": filled_in(component["component"], typed)}
    inner = [filled_in(child, typed) for child in component.get("components", ())]
    return {"type": kind, "components": inner}
