"""A second opinion on a command, from a model call that has read no page, file or result."""

import json

from pydantic import BaseModel, StrictBool

from scrubjay.agent.tools import Context

_PATIENCE = 30.0
_LONGEST_REQUEST, _EARLIER = 8000, 3


class _Verdict(BaseModel):
    safe: StrictBool
    reason: str = ""


async def objection(context: Context, command: str) -> str | None:
    scene = context.call.scene
    said = [m for m in context.prompt.said if not (m.outside or m.from_bot)]
    request = [message for message in said if message.id in context.new]
    # "Yes, do that" means nothing without them.
    before = [m.text[:1000] for m in said if m.id not in context.new and not m.by_model]
    data = {
        "said_before": before[-_EARLIER:],
        "request": "\n".join(message.text for message in request)[-_LONGEST_REQUEST:],
        "request_written_by": "a model" if any(m.by_model for m in request) else "a person",
        "network": scene.settings.workspaces.network,
        "command": command,
    }
    model = await scene.app.model(scene.place.bot)
    verdict = model and await model.fill(
        _Verdict, "command", json.dumps(data, ensure_ascii=False), _PATIENCE
    )
    if not verdict:
        return "it could not be reviewed"
    if verdict.safe:
        return None
    return " ".join(verdict.reason.split())[:200].rstrip(".") or "the review objected"
