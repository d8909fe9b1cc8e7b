"""One small request, which shows whether a model answers and whether it calls tools."""

import asyncio

from pydantic_ai.messages import ModelRequest
from pydantic_ai.tools import ToolDefinition

from scrubjay.agent.model import Model
from scrubjay.errors import Problem
from scrubjay.model_choice import Endpoint
from scrubjay_queue.errors import GiveUp

NO_TOOLS = (
    "The model did not call the tool that it was asked to, so only commands can change notes. "
    "Choose a model with tool calling, or turn that on in its server."
)
_REQUEST = "Call the tool `confirm` with the word 'ready'. Do not answer in text."
_TOOL = ToolDefinition(
    name="confirm",
    description="Confirms that tools work.",
    parameters_json_schema={
        "type": "object",
        "properties": {"word": {"type": "string"}},
        "required": ["word"],
    },
)


async def calls_tools(endpoint: Endpoint, timeout: float) -> bool:
    """Raises a Problem if the model does not answer at all."""
    model = Model([endpoint], timeout)
    try:
        async with asyncio.timeout(timeout):
            # Streamed, as a turn's calls are: some servers parse tool calls only when not.
            answer = await model.ask(
                [ModelRequest.user_text_prompt(_REQUEST)], [_TOOL], lambda _: None
            )
    except TimeoutError:
        raise Problem(
            f"The model did not answer in {timeout:g} seconds. "
            "Check its server, or raise SCRUBJAY_MODEL_TIMEOUT."
        ) from None
    except GiveUp as failure:
        cause = str(failure)
        raise Problem(f"{cause[:1].upper()}{cause[1:]}. Check {_suspects(endpoint)}.") from None
    finally:
        await model.close()
    return any(call.tool_name == _TOOL.name for call in answer.tool_calls)


def _suspects(endpoint: Endpoint) -> str:
    if endpoint.base_url:
        return "the server, its address, its key and the model's name"
    return f"{endpoint.name.partition(':')[0].upper()}_API_KEY and the model's name"
