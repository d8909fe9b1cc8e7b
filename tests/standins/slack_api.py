"""Slack's Web API and response URLs. A method `a.b` is served by `a_b`."""

import re
import time

from aiohttp import web

from . import slack_content as content
from .chat import ANSWER_WITHIN, Modal, Post, nested
from .reference import check_slack
from .server import require
from .slack_arguments import APP_TOKEN, BOT_TOKEN, between, listed, paged, read_arguments
from .slack_home import Home

WRITES = {"chat.postMessage": "post", "chat.postEphemeral": "post", "chat.update": "edit"}
WRITES["files.completeUploadExternal"] = "post"
# An app may be installed without these, so a correct client can meet their refusal.
OPTIONAL_SCOPES = {
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
}
TYPES = {
    "public_channel": ("channel", "channels:read"),
    "private_channel": ("group", "groups:read"),
    "im": ("im", "im:read"),
    "mpim": ("mpim", "mpim:read"),
}


class WebApi:
    def __init__(self, slack):
        self.slack = slack
        self.triggers = {}  # trigger id: (user, time issued)
        self.opened = {}  # trigger id: Modal
        self.response_urls = {}
        self._posts = {}
        self._reactions = set()  # Of (channel, ts, name).

    async def serve(self, request):
        slack, method = self.slack, request.match_info["method"]
        slack.calls.append((method, time.perf_counter()))
        args, sent_json = await read_arguments(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        wanted = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        require((token or args.get("token")) == wanted, "invalid_auth", expected=True)
        handler = "." in method and getattr(self, method.replace(".", "_").lower(), None)
        require(handler, "unknown_method")
        if scope := OPTIONAL_SCOPES.get(method):
            require(scope in slack.scopes, "missing_scope", scope, expected=True)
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

    def _post(self, channel, body, only_for=None, files=()):
        slack, thread = self.slack, body.get("thread_ts")
        self._check(body)
        found = not thread or (channel, thread) in slack.messages
        require(found, "thread_not_found", expected=(channel, thread) in slack.deleted)
        post = Post(slack.stamp(), channel, thread, only_for=only_for, files=dict(files))
        content.show(post, body)
        if not only_for:
            message = slack.store(channel, slack.bot_id, post.id, thread, _stored(body))
            if files:
                kind = "application/octet-stream"
                shared = [slack.files.add(slack.bot_id, name, kind, data) for name, data in files]
                message.update(subtype="file_share", files=shared)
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
        if not (post.deleted or post.only_for):
            message = slack.messages[post.channel, post.id]
            before = dict(message)
            message.update(_stored(body))
            if slack.echo:
                slack.emit_change(post.channel, before, message)

    def _delete(self, post):
        slack, stored = self.slack, not (post.deleted or post.only_for)
        post.deleted = True
        if stored:
            before = slack.discard(post.channel, post.id)
            if slack.echo:
                slack.emit_change(post.channel, before)

    def _own(self, args):
        key = args["channel"], args["ts"]
        require(key not in self.slack.deleted, "message_not_found", expected=True)
        require(key in self.slack.messages, "message_not_found")
        require(key in self._posts, "cant_update_message")
        return self._posts[key]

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
        return paged(args, "members", self.slack.members(self._channel(args["channel"])))

    def conversations_open(self, args):
        users = args["users"].split(",") if isinstance(args["users"], str) else args["users"]
        for user in users:
            require(not self._user(user)["deleted"], "user_disabled", expected=True)
        slack = self.slack
        channel = slack.add_group_dm(users) if users[1:] else slack.dm_channel(users[0])
        return {"channel": slack.channels[channel]}

    def conversations_history(self, args):
        messages = self.slack.timelines[self._channel(args["channel"]), None]
        return listed(args, paged(args, "messages", messages, between(args, messages)[::-1]))

    def conversations_replies(self, args):
        key = self._channel(args["channel"]), args["ts"]
        require(key in self.slack.messages, "thread_not_found", expected=True)
        replies = self.slack.timelines[key]
        page = paged(args, "messages", replies, between(args, replies))
        page["messages"].insert(0, self.slack.messages[key])  # The parent leads, whatever `oldest`.
        return listed(args, page)

    def files_info(self, args):
        return {"file": self.slack.files.info(args["file"])}

    def files_getuploadurlexternal(self, args):
        return self.slack.files.reserve(args["filename"], int(args["length"]))

    def files_completeuploadexternal(self, args):
        files = [self.slack.files.complete(file["id"]) for file in args["files"]]
        comment = args.get("initial_comment")  # With one, Slack ignores the blocks.
        body = {"text": comment} if comment else {"blocks": args.get("blocks")}
        body["thread_ts"] = args.get("thread_ts")
        self._post(self._channel(args["channel_id"], expected=False), body, files=files)
        return {"files": args["files"]}

    def _reaction(self, args):
        key = self._channel(args["channel"]), args["timestamp"]
        require(re.fullmatch(r"[\w+'-]+(::skin-tone-\d)?", args["name"]), "invalid_name")
        require(key in self.slack.messages, "message_not_found", expected=key in self.slack.deleted)
        return *key, args["name"]

    def reactions_add(self, args):
        reaction = self._reaction(args)
        require(reaction not in self._reactions, "already_reacted", expected=True)
        self._reactions.add(reaction)
        self.slack.working.append((args["channel"], True))
        return {}

    def reactions_remove(self, args):
        reaction = self._reaction(args)
        require(reaction in self._reactions, "no_reaction", expected=True)
        self._reactions.remove(reaction)
        self.slack.working.append((args["channel"], False))
        return {}

    def users_conversations(self, args):
        slack, kinds = self.slack, set()
        unknown = args.keys() - {"token", "team_id", "user", "types", "cursor", "limit"}
        require(unknown <= {"exclude_archived"}, "invalid_arguments", f"unknown: {unknown}")
        require(int(args.get("limit") or 100) < 1000, "invalid_limit")
        for name in args.get("types", "public_channel").split(","):
            require(name in TYPES, "invalid_types", name)
            kind, scope = TYPES[name]
            require(scope in slack.scopes, "missing_scope", scope)
            kinds.add(kind)
        user = self._user(args.get("user", slack.bot_id))["id"]
        channels = [
            {name: value for name, value in channel.items() if name != "is_member"}
            for key, channel in slack.channels.items()
            if slack.kinds[key] in kinds and slack.is_member(user, key)
            if not (channel["is_archived"] and args.flag("exclude_archived"))
        ]
        return paged(args, "channels", channels)

    def users_info(self, args):
        return {"user": self._user(args["user"])}

    def users_list(self, args):
        return paged(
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

    def views_publish(self, args):
        slack, user = self.slack, self._user(args["user_id"])["id"]
        content.check_home(args["view"])
        home = slack.homes.get(user)
        current = not home or args.get("hash") in (None, home.raw["hash"])
        require(current, "hash_conflict", expected=True)
        if home:
            home.edited()
        else:
            home = slack.homes[user] = Home(
                slack.new_id("V"), slack.dm_channel(user), only_for=user
            )
        view = {"private_metadata": "", "callback_id": "", **args["view"]}
        home.show(view | {"id": home.id, "hash": slack.stamp(), "state": {"values": {}}})
        return {"view": home.raw}


def _stored(body):
    kept = {"text": body.get("text") or body.get("markdown_text") or ""}
    kept["blocks"] = body.get("blocks") or []
    return kept | ({"metadata": body["metadata"]} if body.get("metadata") else {})
