"""A Redis client that sends the commands of all tasks together, on one connection.

Borrowing a connection costs more than a command does, and a batch is synced to disk once.
"""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple, cast

from redis import ResponseError
from redis import TimeoutError as RedisTimeout
from redis.asyncio import Connection, ConnectionPool, Redis

_MOST_AT_ONCE = 128


class _Command(NamedTuple):
    name: str
    packed: list[bytes]
    options: dict[str, Any]
    reply: asyncio.Future[Any]


class BatchingRedis(Redis):
    """Transactions, subscriptions and reads that block still use the pool."""

    def __init__(self, connection_pool: ConnectionPool) -> None:
        super().__init__(connection_pool=connection_pool)
        options = connection_pool.connection_kwargs
        self._timeout = options["socket_timeout"]
        untimed: dict[str, Any] = options | {"socket_timeout": None}  # a batch is timed as one
        self._shared = cast(Connection, connection_pool.connection_class(**untimed))
        self._waiting: deque[_Command] = deque()
        self._sending: asyncio.Task[None] | None = None

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        if b"BLOCK" in args:
            return await super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append(_Command(args[0], self._shared.pack_command(*args), options, reply))
        if self._sending is None or self._sending.done():
            self._sending = asyncio.create_task(self._send_all())
        return await reply

    async def aclose(self, close_connection_pool: bool | None = True) -> None:
        if self._sending:
            self._sending.cancel()
        await self._shared.disconnect(nowait=True)
        await super().aclose(close_connection_pool)

    async def _send_all(self) -> None:
        while self._waiting:
            try:
                await self._shared.retry.call_with_retry(self._send_some, self._hang_up)
            except Exception as error:
                await self._hang_up(error)
                while self._waiting:
                    if not (reply := self._waiting.popleft().reply).done():
                        reply.set_exception(error)

    async def _send_some(self) -> None:
        """A command leaves the queue with its answer, so a retry sends only the unanswered."""
        self._waiting = deque(command for command in self._waiting if not command.reply.done())
        batch = list(self._waiting)[:_MOST_AT_ONCE]
        try:
            async with asyncio.timeout(self._timeout):
                packed = [part for command in batch for part in command.packed]
                await self._shared.send_packed_command(packed, check_health=False)
                for command in batch:
                    await self._answer(command)
                    self._waiting.popleft()
        except TimeoutError:
            raise RedisTimeout("Redis did not answer in time") from None

    async def _answer(self, command: _Command) -> None:
        with suppress(asyncio.InvalidStateError):  # its caller was cancelled meanwhile
            try:
                answer = await self.parse_response(self._shared, command.name, **command.options)
            except ResponseError as refusal:
                command.reply.set_exception(refusal)
            else:
                command.reply.set_result(answer)

    async def _hang_up(self, _: Exception) -> None:
        await self._shared.disconnect(nowait=True)
