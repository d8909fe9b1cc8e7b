"""What a test can make the model do."""

import asyncio
from dataclasses import dataclass, field


class Call:
    def __init__(self, name, /, **arguments):
        self.name, self.arguments = name, arguments


@dataclass
class Fail:
    status: int
    retry_after: float | None = None
    message: str = "injected failure"


@dataclass
class Cut:
    """The connection drops after this much of the answer."""

    text: str


@dataclass
class Slow:
    answer: object
    chunks: int = 20
    pause: float = 0.05


@dataclass
class Hold:
    """Stream `first`, then keep back `answer`, which follows it, until released."""

    answer: object
    first: str = ""
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self):
        self.released.set()


async def play(answer, stream):
    """Yield an answer's pieces (str, Call, Fail or Cut), each when it is due."""
    match answer:
        case list():
            rest = answer
        case Hold():
            if stream and answer.first:
                yield answer.first
            answer.reached.set()
            await answer.released.wait()
            rest = [answer.answer]
        case Slow(str(text), chunks, pause):
            for index in range(chunks):
                await asyncio.sleep(pause)
                if piece := text[len(text) * index // chunks : len(text) * (index + 1) // chunks]:
                    yield piece
            rest = []
        case Slow(list(parts), chunks, pause) if parts:
            rest = [Slow(part, max(1, chunks // len(parts)), pause) for part in parts]
        case Slow():
            await asyncio.sleep(answer.chunks * answer.pause)
            rest = [answer.answer]
        case _:
            assert isinstance(answer, str | Call | Fail | Cut), f"Not an answer: {answer!r}"
            yield answer
            rest = []
    for part in rest:
        async for piece in play(part, stream):
            yield piece
