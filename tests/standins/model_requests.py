"""Read a request to any of the three model APIs into one shape, refusing what providers do."""

import json
import re
import time
from dataclasses import dataclass, field
from functools import cache

from jsonschema import Draft202012Validator, SchemaError

from .server import require

IMAGES = ("image_url", "input_image", "image")


@dataclass
class Request:
    api: str  # "chat", "responses" or "anthropic"
    model: str
    stream: bool
    system: str
    messages: list
    tools: list
    last: str
    results: list
    text: str = field(repr=False)
    raw: dict = field(repr=False)
    at: float = field(default_factory=time.perf_counter)
    cancelled_at: float | None = None
    key: str = ""  # The API key that was sent.


def _valid(condition, detail):
    require(condition, "invalid_request_error", detail)


def _placeholder(part):
    return "[image]" if part.get("type") in IMAGES else f"[{part.get('type')}]"


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", _placeholder(part)) for part in content)
    return content or ""


def _said(role, content):
    parts = content if isinstance(content, list) else [{"text": content or ""}]
    _valid(parts and all(p.get("text", "-").strip() for p in parts), f"empty {role} content")
    return "system" if role == "developer" else role, _text(content), None


def _called(key, name, arguments):
    _valid(isinstance(arguments, str), "tool arguments must be a JSON string")
    return "assistant", f"{name}({arguments})", key


# Each reader yields (role, text, tool call id or None).


def _chat(body):
    for message in body.get("messages") or ():
        role, content, calls = message["role"], message.get("content"), message.get("tool_calls")
        if role == "tool":
            yield "tool", _text(content), message["tool_call_id"]
        elif content or not calls:
            yield _said(role, content)
        for call in calls or ():
            yield _called(call["id"], call["function"]["name"], call["function"]["arguments"])


def _responses(body):
    if body.get("instructions"):
        yield _said("system", body["instructions"])
    items = body.get("input") or []
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        match item.get("type", "message"):
            case "message":
                yield _said(item["role"], item["content"])
            case "function_call":
                yield _called(item["call_id"], item["name"], item["arguments"])
            case "function_call_output":
                yield "tool", _text(item["output"]), item["call_id"]


def _anthropic(body):
    messages = body.get("messages") or []
    _valid(body.get("max_tokens"), "max_tokens is required")
    _valid(messages and messages[0]["role"] == "user", "the first message must be the user's")
    if body.get("system"):
        yield _said("system", body["system"])
    for message in messages:
        role, content = message["role"], message["content"]
        _valid(content, f"empty {role} content")
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                _valid(re.fullmatch(r"[\w-]+", block["id"], re.ASCII), "bad tool_use id")
                _valid(isinstance(block["input"], dict), "tool input must be an object")
                yield _called(block["id"], block["name"], json.dumps(block["input"]))
            elif block["type"] == "tool_result":
                yield "tool", _text(block.get("content")), block["tool_use_id"]
            else:
                yield _said(role, [block])


def _check_pairs(items):
    waiting, previous = set(), None
    for role, _, call in items:
        if role == "tool":
            _valid(call in waiting, f"result for {call} follows no such tool call")
            waiting.remove(call)
        else:
            same_message = role == previous == "assistant"
            _valid(same_message or not waiting, f"tool calls have no result: {waiting}")
            if call:
                _valid(call not in waiting, f"tool call id {call} repeats")
                waiting.add(call)
        previous = role
    _valid(not waiting, f"tool calls have no result: {waiting}")


@cache  # The same few schemas come with every request, and checking one takes milliseconds.
def _check_schema(text):
    try:
        Draft202012Validator.check_schema(json.loads(text))
    except SchemaError as error:
        _valid(False, f"invalid tool schema: {error.message}")


def _tools(api, body, validate):
    names = []
    for entry in body.get("tools") or ():
        tool = entry["function"] if api == "chat" else entry
        name = tool.get("name", "")
        _valid(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"bad tool name {name!r}")
        _valid(name not in names, f"tool {name} repeats")
        schema = tool.get("input_schema" if api == "anthropic" else "parameters") or {}
        _valid(schema.get("type") == "object", f"the schema of {name} is not an object's")
        if validate:
            _check_schema(json.dumps(schema))
        names.append(name)
    return names


def read(api, body, validate):
    _valid(body.get("model"), "model is required")
    items = list({"chat": _chat, "responses": _responses, "anthropic": _anthropic}[api](body))
    system = "\n\n".join(text for role, text, _ in items if role == "system")
    items = [item for item in items if item[0] != "system"]
    _valid(items, "no messages")
    _check_pairs(items)
    messages = []
    for role, text, _ in items:
        # The APIs split one assistant message differently; tests should not see that.
        if messages and role == messages[-1][0] == "assistant":
            text = f"{messages.pop()[1]}\n{text}"
        messages.append((role, text))
    start = max((i + 1 for i, (role, _) in enumerate(messages) if role == "assistant"), default=0)
    return Request(
        api=api,
        model=body["model"],
        stream=bool(body.get("stream")),
        system=system,
        messages=messages,
        tools=_tools(api, body, validate),
        last="\n".join(text for role, text in messages[start:] if role == "user"),
        results=[text for role, text in messages[start:] if role == "tool"],
        text="\n\n".join([system, *(text for _, text in messages)]),
        raw=body,
    )
