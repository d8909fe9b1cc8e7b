"""Calls the model, with retries and a fallback, and words its failures for people."""

import asyncio
import logging
import random
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from aiohttp import ClientConnectorError
from pydantic import BaseModel, ValidationError
from pydantic_ai import exceptions, models
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    SystemPromptPart,
    TextPart,
    TextPartDelta,
    UserPromptPart,
)
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from scrubjay.agent.providers import connect
from scrubjay.model_choice import Endpoint
from scrubjay.usage import OverCap, meter
from scrubjay_memory.note import Note
from scrubjay_memory.secrets import blank
from scrubjay_queue.errors import GiveUp
from scrubjay_queue.tracing import timed

log = logging.getLogger(__name__)
Shape = TypeVar("Shape", bound=BaseModel)
_PAUSES = (0.5, 1.0, 2.0, None)
_LONGEST_PAUSE = 30.0
# People wait for the judge's answer, and it can always be asked again later.
_JUDGE_TIMEOUT = 15.0
_FAILURES = (exceptions.AgentRunError, TimeoutError)


@cache
def prompt_text(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.txt").read_text().strip()


class Overflow(GiveUp):
    """The prompt is more than the model takes."""


class _Outdated(BaseModel):
    outdated: list[int]


class Model:
    def __init__(
        self, endpoints: Sequence[Endpoint], timeout: float, max_tokens: int | None = None
    ) -> None:
        self.name = endpoints[0].name
        self._models = [connect(endpoint) for endpoint in endpoints]
        self._settings = ModelSettings(timeout=timeout, cache=True)
        if max_tokens:
            self._settings["max_tokens"] = max_tokens
        self._without_tools: set[str] = set()
        self._unpriced: set[str | None] = set()

    async def ask(
        self,
        messages: Sequence[ModelMessage],
        tools: Sequence[ToolDefinition] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> ModelResponse:
        """Streams if `on_text` is given, which gets the text so far. Raises GiveUp in the end."""
        hopeful, causes = list(self._models), {}
        for pause in _PAUSES:
            wanted = 0.0
            for model in list(hopeful):
                try:
                    return await self._request(model, messages, tools, on_text)
                except _FAILURES as error:
                    if isinstance(error, exceptions.ModelContextWindowExceededError):
                        raise Overflow(
                            f"this is more than {model.model_name} can read at once"
                        ) from None
                    causes[model.model_name] = _cause(model, error)
                    log.info("A model call failed: %s", error)
                    wanted = max(wanted, getattr(error, "retry_after", None) or 0)
                    if not _may_pass(error):
                        hopeful.remove(model)
            if pause is None or not hopeful:
                break
            await asyncio.sleep(
                min(max(wanted, pause * random.uniform(0.75, 1.25)), _LONGEST_PAUSE)
            )
        raise GiveUp("; ".join(causes.values()))

    async def fill(
        self, shape: type[Shape], prompt: str, data: str, seconds: float
    ) -> Shape | None:
        """One try at a JSON answer from each model. None if they fail or answer nonsense."""
        request = ModelRequest([SystemPromptPart(prompt_text(prompt)), UserPromptPart(data)])
        for model in self._models:
            try:
                async with asyncio.timeout(seconds):
                    text = (await self._request(model, [request], (), None)).text or ""
                return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
            except (*_FAILURES, ValidationError, OverCap):
                log.info("The model %s gave no usable answer for %s", model.model_name, prompt)
        return None

    async def outdated(self, new: Note, candidates: Sequence[Note]) -> list[Note] | None:
        def line(note: Note) -> str:
            said = " ".join(note.text.split())[:2000]
            return f"{said} (from {note.origin.name or 'someone'}, {note.origin.at.date()})"

        older = "\n".join(f"{number}. {line(note)}" for number, note in enumerate(candidates, 1))
        data = f"New note: {line(new)}\n\nOlder notes:\n{older}"
        answer = await self.fill(_Outdated, "outdated", data, _JUDGE_TIMEOUT)
        if answer is None or not all(0 < number <= len(candidates) for number in answer.outdated):
            return None
        return [candidates[number - 1] for number in sorted(set(answer.outdated))]

    async def close(self) -> None:
        for model in self._models:
            if close := getattr(getattr(model, "client", None), "close", None):
                await close()

    async def _request(
        self,
        model: models.Model,
        messages: Sequence[ModelMessage],
        tools: Sequence[ToolDefinition],
        on_text: Callable[[str], None] | None,
    ) -> ModelResponse:
        if (account := meter.get()) is None:
            return await self._call(model, messages, tools, on_text)
        await account.check()
        with timed("model call", model=model.model_name):
            response = await self._call(model, messages, tools, on_text)
        used = response.usage
        dollars = self._price(response)
        account.count(used.input_tokens, used.cache_read_tokens, used.output_tokens, dollars)
        return response

    def _price(self, response: ModelResponse) -> float:
        if response.model_name not in self._unpriced:
            with suppress(LookupError, AssertionError):
                return float(response.cost().total_price)
            self._unpriced.add(response.model_name)
        return 0.0

    async def _call(
        self,
        model: models.Model,
        messages: Sequence[ModelMessage],
        tools: Sequence[ToolDefinition],
        on_text: Callable[[str], None] | None,
    ) -> ModelResponse:
        offered = [] if model.model_name in self._without_tools else list(tools)
        options: dict[str, Any] = {
            "model_settings": self._settings,
            "model_request_parameters": models.ModelRequestParameters(function_tools=offered),
        }
        try:
            if on_text is None:
                return await model_request(model, messages, **options)
            async with model_request_stream(model, messages, **options) as stream:
                text = ""
                async for event in stream:
                    match event:
                        case (
                            PartStartEvent(part=TextPart(content=more))
                            | PartDeltaEvent(delta=TextPartDelta(content_delta=more))
                        ):
                            on_text(text := text + more)
                return stream.get()
        except exceptions.ModelHTTPError as error:
            # Ollama and vLLM say so when a model cannot call tools.
            if not (offered and re.search("not support tools|tool.choice.*requires", str(error))):
                raise
        self._without_tools.add(model.model_name)
        return await self._call(model, messages, (), on_text)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ContentFilterError):
        return False
    status = getattr(error, "status_code", 500)
    return status >= 500 or status in (408, 409, 429)


def _was_refused(error: BaseException | None) -> bool:
    """The SDK's aiohttp transport reports a refused connection as a time-out."""
    return error is not None and (
        isinstance(error, ClientConnectorError) or _was_refused(error.__cause__)
    )


def _cause(model: models.Model, error: Exception) -> str:
    name = f"the model {model.model_name}"
    match error:
        case exceptions.ModelAuthenticationError():
            return f"the provider of {name} refused the API key"
        case exceptions.ModelTimeoutError() | TimeoutError() if not _was_refused(error):
            return f"{name} did not answer in time"
        case exceptions.ModelConnectionError():
            host = re.sub(r"(?<=//).*@", "", model.base_url or "its provider")
            return f"the connection to {name} at {host} failed"
        case exceptions.ModelHTTPError(status_code=status, body=body):
            detail = body.get("error", body) if isinstance(body, dict) else body
            detail = detail.get("message", detail) if isinstance(detail, dict) else detail
            return f"{name} answered {status} ({blank(str(detail))[:200]})"
    return f"{name} failed ({blank(str(error))[:200]})"
