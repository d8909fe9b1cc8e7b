"""Connects to a model's provider."""

import os
from dataclasses import replace
from typing import Any

from pydantic_ai import exceptions, models
from pydantic_ai.tools import ToolDefinition

from scrubjay.errors import Problem
from scrubjay.model_choice import Endpoint

_MOST_SETS_OF_TOOLS = 64


def connect(endpoint: Endpoint) -> models.Model:
    provider = endpoint.name.partition(":")[0]
    variable = f"{provider.upper()}_API_KEY"
    if provider in ("anthropic", "openai") and not (endpoint.base_url or os.environ.get(variable)):
        raise Problem(f"The model {endpoint.name} needs a key. Set {variable}.")
    try:
        if endpoint.base_url or provider == "openai":
            model = _openai(endpoint)
        else:
            model = (
                _anthropic(endpoint)
                if provider == "anthropic"
                else models.infer_model(endpoint.name)
            )
    except (exceptions.UserError, ImportError, ValueError) as error:
        raise Problem(f"Cannot use the model {endpoint.name}: {error}") from None
    _adapt_tools_once(model)
    return model


def _openai(endpoint: Endpoint) -> models.Model:
    from openai import AsyncOpenAI, DefaultAioHttpClient
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(
        base_url=endpoint.base_url,
        api_key=(endpoint.key or "none") if endpoint.base_url else os.environ["OPENAI_API_KEY"],
        max_retries=0,  # ours are the only ones
        http_client=DefaultAioHttpClient(),
    )
    if endpoint.base_url:
        _send_as_they_are(client.chat.completions)
    name = f"openai-chat:{endpoint.name}" if endpoint.base_url else endpoint.name
    return models.infer_model(name, lambda _: OpenAIProvider(openai_client=client))


def _anthropic(endpoint: Endpoint) -> models.Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(anthropic_client=AsyncAnthropic(max_retries=0))
    return models.infer_model(endpoint.name, lambda _: provider)


def _send_as_they_are(completions: Any) -> None:
    """The SDK walks each message and tool to no effect, unless they are in `extra_body`."""
    create = completions.create

    async def create_quickly(*, extra_body: dict[str, Any] | None, **fields: Any) -> Any:
        bulk = {name: fields.pop(name) for name in ("messages", "tools") if fields.get(name)}
        return await create(**fields, messages=[], extra_body=bulk | (extra_body or {}))

    completions.create = create_quickly


def _adapt_tools_once(model: Any) -> None:
    """Their schemas would be rewritten for the provider on every call."""
    adapt = model.customize_request_parameters
    # The originals are kept too, so that their ids stay theirs.
    known: dict[tuple[int, ...], tuple[list[ToolDefinition], list[ToolDefinition]]] = {}

    def adapt_once(asked: models.ModelRequestParameters) -> models.ModelRequestParameters:
        tools = asked.function_tools
        if (key := tuple(map(id, tools))) not in known:
            if len(known) >= _MOST_SETS_OF_TOOLS:
                known.clear()
            known[key] = tools, adapt(asked).function_tools
        the_rest: models.ModelRequestParameters = adapt(replace(asked, function_tools=[]))
        return replace(the_rest, function_tools=known[key][1])

    model.customize_request_parameters = adapt_once
