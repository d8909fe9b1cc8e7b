"""An answer in each model API's own words, as stream events and as one body."""

import json
import time
import uuid


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


class Reply:
    """`start`, `text`, `call` and `finish` return events; `whole` is the answer so far."""

    def __init__(self, request):
        self.request, self.id = request, _new_id("reply")
        self.parts, self.size, self.called = [], 0, False

    def add(self, piece):
        if isinstance(piece, str):
            self.size += len(piece)
            return self.text(piece) if piece else []
        arguments = json.dumps(piece.arguments)
        self.size, self.called = self.size + len(arguments), True
        return self.call(piece.name, arguments)

    def usage(self, read="input_tokens", written="output_tokens"):
        return {read: len(self.request.text) // 4 + 1, written: self.size // 4 + 1}

    def frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


class ChatReply(Reply):
    content = ""

    def frame(self, event):
        return f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n"

    def _body(self, kind, choices):
        head = {"id": self.id, "object": kind, "created": int(time.time())}
        return head | {"model": self.request.model, "choices": choices}

    def _chunk(self, delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return self._body("chat.completion.chunk", [choice])

    def _usage(self):
        usage = self.usage("prompt_tokens", "completion_tokens")
        return {"usage": usage | {"total_tokens": sum(usage.values())}}

    def start(self):
        return [self._chunk({"role": "assistant", "content": ""})]

    def text(self, text):
        self.content += text
        return [self._chunk({"content": text})]

    def call(self, name, arguments):
        function = {"name": name, "arguments": arguments}
        self.parts.append({"id": _new_id("call"), "type": "function", "function": function})
        return [self._chunk({"tool_calls": [self.parts[-1] | {"index": len(self.parts) - 1}]})]

    def finish(self):
        events = [self._chunk({}, "tool_calls" if self.called else "stop")]
        if (self.request.raw.get("stream_options") or {}).get("include_usage"):
            events.append(self._body("chat.completion.chunk", []) | self._usage())
        return [*events, "[DONE]"]

    def whole(self):
        message = {"role": "assistant", "content": self.content}
        if self.called:
            message |= {"content": self.content or None, "tool_calls": self.parts}
        reason = "tool_calls" if self.called else "stop"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return self._body("chat.completion", [choice]) | self._usage()


class ResponsesReply(Reply):
    sequence = -1

    def _event(self, kind, **fields):
        self.sequence += 1
        return {"type": f"response.{kind}", "sequence_number": self.sequence, **fields}

    def _about_item(self, kind, **fields):
        return self._event(kind, output_index=len(self.parts) - 1, **fields)

    def _about_text(self, kind, **fields):
        return self._about_item(kind, item_id=self.parts[-1]["id"], content_index=0, **fields)

    def _close(self):
        if not self.parts:
            return []
        item, events = self.parts[-1], []
        if item["type"] == "message":
            (part,) = item["content"]
            events.append(self._about_text("output_text.done", text=part["text"], logprobs=[]))
            events.append(self._about_text("content_part.done", part=part))
        return [*events, self._about_item("output_item.done", item=item)]

    def _open(self, item, **unwritten):
        events = self._close()
        self.parts.append(item | {"status": "completed"})
        item = item | unwritten | {"status": "in_progress"}
        return [*events, self._about_item("output_item.added", item=item)]

    def start(self):
        response = self.whole() | {"status": "in_progress", "output": [], "usage": None}
        return [self._event("created", response=response)]

    def text(self, text):
        events = []
        if not self.parts or self.parts[-1]["type"] != "message":
            part = {"type": "output_text", "text": "", "annotations": []}
            item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": [part]}
            events = self._open(item, content=[])
            events.append(self._about_text("content_part.added", part=dict(part)))
        self.parts[-1]["content"][0]["text"] += text
        return [*events, self._about_text("output_text.delta", delta=text, logprobs=[])]

    def call(self, name, arguments):
        item = {"type": "function_call", "id": _new_id("fc"), "call_id": _new_id("call")}
        events = self._open(item | {"name": name, "arguments": arguments}, arguments="")
        kind = "function_call_arguments.delta"
        return [*events, self._about_item(kind, item_id=item["id"], delta=arguments)]

    def finish(self):
        return [*self._close(), self._event("completed", response=self.whole())]

    def whole(self):
        usage = self.usage()
        usage["total_tokens"] = sum(usage.values())
        usage["input_tokens_details"] = {"cached_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
        return {
            "id": self.id,
            "object": "response",
            "created_at": int(time.time()),
            "model": self.request.model,
            "status": "completed",
            "output": self.parts,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage,
        }


class AnthropicReply(Reply):
    def _block(self, kind, **fields):
        return {"type": f"content_block_{kind}", "index": len(self.parts) - 1, **fields}

    def _close(self):
        return [self._block("stop")] if self.parts else []

    def _open(self, block):
        events = self._close()
        self.parts.append(dict(block))
        return [*events, self._block("start", content_block=block)]

    def start(self):
        message = self.whole() | {"content": [], "stop_reason": None}
        return [{"type": "message_start", "message": message}]

    def text(self, text):
        continues = self.parts and self.parts[-1]["type"] == "text"
        events = [] if continues else self._open({"type": "text", "text": ""})
        self.parts[-1]["text"] += text
        return [*events, self._block("delta", delta={"type": "text_delta", "text": text})]

    def call(self, name, arguments):
        events = self._open({"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": {}})
        self.parts[-1]["input"] = json.loads(arguments)
        delta = {"type": "input_json_delta", "partial_json": arguments}
        return [*events, self._block("delta", delta=delta)]

    def finish(self):
        delta = {"stop_reason": self.whole()["stop_reason"], "stop_sequence": None}
        ending = {"type": "message_delta", "delta": delta, "usage": self.usage()}
        return [*self._close(), ending, {"type": "message_stop"}]

    def whole(self):
        return {
            "id": self.id,
            "type": "message",
            "role": "assistant",
            "model": self.request.model,
            "content": self.parts,
            "stop_reason": "tool_use" if self.called else "end_turn",
            "stop_sequence": None,
            "usage": self.usage(),
        }


REPLIES = {"chat": ChatReply, "responses": ResponsesReply, "anthropic": AnthropicReply}
