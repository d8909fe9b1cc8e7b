"""Puts the cases to one model, one at a time. It opens no store."""

import asyncio
from collections.abc import Awaitable, Sequence

from pydantic_ai.messages import ModelRequest, UserPromptPart

from scrubjay.agent.model import Model
from scrubjay.errors import Problem
from scrubjay.evaluation import answering, keeping, replacing
from scrubjay.evaluation.cases import Answer, Case, Known, Replace, load
from scrubjay.evaluation.marks import Grade, Mark
from scrubjay.evaluation.progress import Progress
from scrubjay.evaluation.report import Report
from scrubjay.model_choice import Endpoint, choose_model, how_to_connect
from scrubjay.settings import Settings
from scrubjay_queue.errors import GiveUp

# After this many unusable answers in a row, see whether the model is still there.
_SUSPICIOUS = 10


def choose(settings: Settings, bot: str) -> Endpoint:
    """Never the fallback, whose answers would count as the first model's."""
    endpoints = choose_model(settings, bot)
    if endpoints is None:
        raise Problem(f"There is no model to score. {how_to_connect()}")
    return endpoints[0]


async def evaluate(
    settings: Settings, bot: str, endpoint: Endpoint, seconds: float, max_tokens: int | None
) -> Report:
    cases, background = load()
    model = Model([endpoint], settings.model_timeout, max_tokens)
    marks: list[tuple[Case, Mark]] = []
    try:
        await _check_reachable(model, seconds)
        with Progress(len(cases)) as progress:
            unusable = 0
            for case in cases:
                mark = await _within(seconds, _mark(model, case, background, settings, bot))
                marks.append((case, mark))
                progress.advance(case.group)
                unusable = unusable + 1 if mark.grade == Grade.UNUSABLE else 0
                if unusable and (unusable % _SUSPICIOUS == 0 or case is cases[-1]):
                    await _check_reachable(model, seconds)
    finally:
        await model.close()
    return Report(model.name, max_tokens, marks)


def _mark(
    model: Model, case: Case, background: Sequence[Known], settings: Settings, bot: str
) -> Awaitable[Mark]:
    if isinstance(case, Answer):
        return answering.mark(model, case, background, settings, bot)
    if isinstance(case, Replace):
        return replacing.mark(model, case)
    return keeping.mark(model, case)


async def _within(seconds: float, marking: Awaitable[Mark]) -> Mark:
    try:
        async with asyncio.timeout(seconds):
            return await marking
    except TimeoutError:
        return Mark(Grade.UNUSABLE, f"no answer within {seconds:g} s")


async def _check_reachable(model: Model, seconds: float) -> None:
    """A dead server would otherwise look like a model that scores nothing."""
    try:
        async with asyncio.timeout(seconds):
            await model.ask([ModelRequest([UserPromptPart("Say OK.")])])
    except GiveUp as failure:
        raise Problem(f"No score: {failure}. Check the model's settings and server.") from None
    except TimeoutError:
        raise Problem(
            f"No score: the model {model.name} did not answer within {seconds:g} s. "
            "Check its server, or raise --timeout."
        ) from None
