"""What replaces what: the judgement that every write asks for."""

from datetime import timedelta

from scrubjay.agent.model import Model
from scrubjay.evaluation.cases import NOW, Known, Replace
from scrubjay.evaluation.marks import NO_JSON, RIGHT, Grade, Mark


async def mark(model: Model, case: Replace) -> Mark:
    today = NOW.date()
    older = [Known(text=text, day=today - timedelta(days=60)).note() for text in case.older]
    outdated = await model.outdated(Known(text=case.new, day=today).note(), older)
    if outdated is None:
        return NO_JSON
    if outdated == [older[number - 1] for number in case.outdated]:
        return RIGHT
    wanted = " ".join(case.older[number - 1] for number in case.outdated)
    got = " ".join(note.text for note in outdated)
    return Mark(Grade.WRONG, f"it replaces: {wanted or 'nothing'}", got or "nothing")
