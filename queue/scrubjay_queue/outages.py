"""The errors that say that Redis is away or full, and so are no fault of the work in hand."""

import re

from redis import exceptions

REDIS_DOWN = (exceptions.ConnectionError, exceptions.TimeoutError)
# By their words, since scripts and transactions wrap them. MISCONF is a disk that takes no more.
_FULL = re.compile("command not allowed when used memory|MISCONF")


def is_full(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_full, error.exceptions))
    return isinstance(error, exceptions.ResponseError) and bool(_FULL.search(str(error)))


def is_outage(error: BaseException) -> bool:
    return isinstance(error, REDIS_DOWN) or is_full(error)
