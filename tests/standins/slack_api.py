"""Slack's Web API and response URLs. A method `a.b` is served by `a_b`."""

import json
import time
from bisect import bisect_left, bisect_right

from aiohttp import web

from . import slack_content as content
from .chat import ANSWER_WITHIN, Modal, Post, nested
from .reference import check_slack
from .server import require

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in", "xapp-stand-in"
WRITES = {"chat.postMessage": "post", "chat.postEphemeral": "post", "chat.update": "edit"}


class Arguments(dict):
    def __missing__(self, name):
        require(False, "invalid_arguments", f"missing: {name}")

    def flag(self, name):
        return self.get(name) in (True, "true", "1")


async def _arguments(request):
    sent_json = request.content_type == "application/json" and request.can_read_body
    body = await request.json() if sent_json else await request.post()
    args = Arguments({k: v for k, v in {**request.query, **body}.items() if v is not None})
    for name in ("blocks", "metadata", "view"):
        if isinstance(args.get(name), str):
            args[name] = json.loads(args[name])
    return args, sent_json and bool(body)


def _page(args, key, items, indices=None):
    indices = range(len(items)) if indices is None else indices
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit") or 100), 200)  # Slack may return less than asked.
    more = end < len(indices)
    return {
        key: [items[index] for index in indices[start:end]],
        "has_more": more,
        "response_metadata": {"next_cursor": str(end) if more else ""},
    }


def _between(args, messages):
    def stamp(message):
        return float(message["ts"])

    left, right = bisect_left, bisect_right
    if not args.flag("inclusive"):
        left, right = right, left
    oldest, latest = float(args.get("oldest") or 0), float(args.get("latest") or "inf")
    return range(left(messages, oldest, key=stamp), right(messages, latest, key=stamp))


def _listed(args, page):
    hidden = None if args.flag("include_all_metadata") else "metadata"
    return page | {
        "messages": [{k: v for k, v in m.items() if k != hidden} for m in page["messages"]]
    }


class WebApi:
    def __init__(self, slack):
        self.slack = slack
        self.triggers = {}  # trigger id: (user, time issued)
        self.opened = {}  # trigger id: Modal
        self.response_urls = {}
        self._posts = {}

    async def serve(self, request):
        slack, method = self.slack, request.match_info["method"]
        slack.calls.append((method, time.perf_counter()))
        args, sent_json = await _arguments(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        wanted = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        require((token or args.get("token")) == wanted, "invalid_auth", expected=True)
        handler = "." in method and getattr(self, method.replace(".", "_").lower(), None)
        require(handler, "unknown_method")
        if slack.validate:
            check_slack(method, args, slack.scopes, sent_json)
        return slack.under_fault(
            WRITES.get(method), request, lambda: web.json_response({"ok": True, **handler(args)})
        )

    async def serve_response_url(self, request):
        self.slack.calls.append(("response_url", time.perf_counter()))
        target, body = self.response_urls[request.match_info["key"]], await request.json()

        def respond():
            require(target["uses"] < 5, "used_url", status=404)
            require(time.monotonic() - target["at"] < 1800, "expired_url", status=404)
            target["uses"] += 1
            self.respond(target, body)
            return web.json_response({"ok": True})

        kind = "edit" if body.get("replace_original") else "post"
        return self.slack.under_fault(kind, request, respond)

    def respond(self, target, body):
        original = target["post"]
        if original and body.get("delete_original"):
            self._delete(original)
        elif original and body.get("replace_original"):
            self._edit(original, body)
        else:
            only_for = None if body.get("response_type") == "in_channel" else target["user"]
            self._post(target["channel"], body, only_for)

    def _check(self, body, **limits):
        content.check_message(body, **limits)
        if content.pings_a_crowd(body):
            self.slack.violations.append(f"A message pings a crowd: {str(body)[:300]}")

    def _post(self, channel, body, only_for=None):
        slack, thread = self.slack, body.get("thread_ts")
        self._check(body)
        require(not thread or (channel, thread) in slack.messages, "thread_not_found")
        post = Post(slack.stamp(), channel, thread, only_for=only_for)
        content.show(post, body)
        if not only_for:
            message = slack.store(channel, slack.bot_id, post.id, thread, _stored(body))
            self._posts[channel, post.id] = post
            if slack.echo:
                slack.emit(channel, message)
        slack.record(post)
        return post

    def _edit(self, post, body):
        slack = self.slack
        self._check(body, text_limit=4000)
        content.show(post, body)
        post.edited()
        if message := slack.messages.get((post.channel, post.id)):
            message.update(_stored(body))
            if slack.echo:
                change = {"type": "message", "subtype": "message_changed", "hidden": True}
                slack.emit(post.channel, change | {"ts": slack.stamp(), "message": dict(message)})

    def _delete(self, post):
        post.deleted = True
        if message := self.slack.messages.pop((post.channel, post.id), None):
            self.slack.timelines[post.channel, post.thread].remove(message)

    def _own(self, args):
        key = args["channel"], args["ts"]
        post = self._posts.get(key)
        require(key in self.slack.messages, "message_not_found", expected=bool(post))
        require(post, "cant_update_message")
        return post

    def _channel(self, channel, expected=True):
        require(channel in self.slack.channels, "channel_not_found", expected=expected)
        return channel

    def _user(self, user):
        require(user in self.slack.users, "user_not_found", expected=True)
        return self.slack.users[user]

    def auth_test(self, args):
        return {
            "url": "https://stand-in.slack.com/",
            "team": "Stand-in",
            "team_id": "T1",
            "user": "scrubjay",
            "user_id": self.slack.bot_id,
            "bot_id": "B" + self.slack.bot_id,
            "is_enterprise_install": False,
        }

    def apps_connections_open(self, args):
        return {"url": self.slack.url.replace("http", "ws") + "/socket"}

    def chat_postmessage(self, args):
        slack, channel = self.slack, args["channel"]
        if channel in slack.users:
            channel = slack.dm_channel(channel)
        post = self._post(self._channel(channel, expected=False), args)
        if any(args.get(n) not in (False, "false", "0") for n in ("unfurl_links", "unfurl_media")):
            slack.violations.append("chat.postMessage leaves unfurl_links or unfurl_media on")
        return {"channel": channel, "ts": post.id, "message": slack.messages[channel, post.id]}

    def chat_postephemeral(self, args):
        channel = self._channel(args["channel"], expected=False)
        require(self.slack.is_member(args["user"], channel), "user_not_in_channel", expected=True)
        return {"message_ts": self._post(channel, args, only_for=args["user"]).id}

    def chat_update(self, args):
        post = self._own(args)
        self._edit(post, args)
        return {"channel": post.channel, "ts": post.id, "text": post.text}

    def chat_delete(self, args):
        self._delete(self._own(args))
        return {"channel": args["channel"], "ts": args["ts"]}

    def chat_getpermalink(self, args):
        channel, ts = args["channel"], args["message_ts"]
        require((channel, ts) in self.slack.messages, "message_not_found", expected=True)
        link = f"https://stand-in.slack.com/archives/{channel}/p{ts.replace('.', '')}"
        return {"channel": channel, "permalink": link}

    def conversations_info(self, args):
        channel = self._channel(args["channel"])
        info = self.slack.channels[channel]
        if args.flag("include_num_members"):
            info = info | {"num_members": len(self.slack.members(channel))}
        return {"channel": info}

    def conversations_members(self, args):
        return _page(args, "members", self.slack.members(self._channel(args["channel"])))

    def conversations_open(self, args):
        users = args["users"].split(",") if isinstance(args["users"], str) else args["users"]
        for user in users:
            require(not self._user(user)["deleted"], "user_disabled", expected=True)
        slack = self.slack
        channel = slack.add_group_dm(users) if users[1:] else slack.dm_channel(users[0])
        return {"channel": slack.channels[channel]}

    def conversations_history(self, args):
        messages = self.slack.timelines[self._channel(args["channel"]), None]
        return _listed(args, _page(args, "messages", messages, _between(args, messages)[::-1]))

    def conversations_replies(self, args):
        key = self._channel(args["channel"]), args["ts"]
        require(key in self.slack.messages, "thread_not_found", expected=True)
        replies = self.slack.timelines[key]
        page = _page(args, "messages", replies, _between(args, replies))
        page["messages"].insert(0, self.slack.messages[key])  # The parent leads, whatever `oldest`.
        return _listed(args, page)

    def users_info(self, args):
        return {"user": self._user(args["user"])}

    def users_list(self, args):
        return _page(
            args, "members", [u for u in self.slack.users.values() if u["team_id"] == "T1"]
        )

    def usergroups_users_list(self, args):
        require(args["usergroup"] in self.slack.groups, "no_such_subteam", expected=True)
        return {"users": self.slack.groups[args["usergroup"]]}

    def views_open(self, args):
        trigger, view = args["trigger_id"], args["view"]
        require(trigger in self.triggers, "invalid_trigger_id")
        require(trigger not in self.opened, "exchanged_trigger_id")
        user, issued = self.triggers[trigger]
        require(time.monotonic() - issued <= ANSWER_WITHIN, "expired_trigger_id")
        content.check_view(view)
        view = {"private_metadata": "", "callback_id": "", **view, "id": self.slack.new_id("V")}
        initial = next((p["initial_value"] for p in nested(view) if "initial_value" in p), "")
        self.opened[trigger] = Modal(user, view["title"]["text"], initial, view)
        self.slack.modals.append(self.opened[trigger])
        return {"view": view}


def _stored(body):
    kept = {"text": body.get("text") or body.get("markdown_text") or ""}
    kept["blocks"] = body.get("blocks") or []
    return kept | ({"metadata": body["metadata"]} if body.get("metadata") else {})
