"""The arguments that Slack's methods share: tokens, flags, cursors and time ranges."""

import json
from bisect import bisect_left, bisect_right

from .server import require

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in", "xapp-stand-in"


class Arguments(dict):
    def __missing__(self, name):
        require(False, "invalid_arguments", f"missing: {name}")

    def flag(self, name):
        return self.get(name) in (True, "true", "1")


async def read_arguments(request):
    sent_json = request.content_type == "application/json" and request.can_read_body
    body = await request.json() if sent_json else await request.post()
    args = Arguments({k: v for k, v in {**request.query, **body}.items() if v is not None})
    for name in ("blocks", "files", "metadata", "view"):
        if isinstance(args.get(name), str):
            args[name] = json.loads(args[name])
    return args, sent_json and bool(body)


def paged(args, key, items, indices=None):
    indices = range(len(items)) if indices is None else indices
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit") or 100), 200)  # Slack may return less than asked.
    more = end < len(indices)
    return {
        key: [items[index] for index in indices[start:end]],
        "has_more": more,
        "response_metadata": {"next_cursor": str(end) if more else ""},
    }


def between(args, messages):
    def stamp(message):
        return float(message["ts"])

    left, right = bisect_left, bisect_right
    if not args.flag("inclusive"):
        left, right = right, left
    oldest, latest = float(args.get("oldest") or 0), float(args.get("latest") or "inf")
    return range(left(messages, oldest, key=stamp), right(messages, latest, key=stamp))


def listed(args, page):
    hidden = None if args.flag("include_all_metadata") else "metadata"
    return page | {
        "messages": [{k: v for k, v in m.items() if k != hidden} for m in page["messages"]]
    }
