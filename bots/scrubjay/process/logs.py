"""Logging: a JSON object a line for services, and plain lines otherwise.

It holds no message text, notes or secrets. An error's own words can quote any of these, so
most errors are shown by their type and by where they were raised.
"""

import json
import logging
import re
import sys
import threading
from datetime import UTC, datetime
from traceback import walk_tb
from typing import Any

from scrubjay.errors import Problem
from scrubjay_memory.errors import Refused
from scrubjay_queue.outages import REDIS_DOWN, is_full
from scrubjay_queue.outbox import PlatformError
from scrubjay_queue.tracing import current_turn

log = logging.getLogger(__name__)
_QUOTABLE = (Problem, Refused, PlatformError, *REDIS_DOWN)
# The path of a webhook is its password.
_URL_PATH = re.compile(r"(https?://[^/\s]+)/[^\s'\"]*")


def _describe(error: BaseException) -> str:
    if is_full(error):
        return "the store is full"
    if isinstance(error, _QUOTABLE):
        return _URL_PATH.sub(r"\1", str(error))
    detail = error.strerror if isinstance(error, OSError) else getattr(error, "status_code", None)
    return f"{type(error).__name__} ({detail})" if detail else type(error).__name__


def _traceback(error: BaseException) -> list[str]:
    """Outermost call first, and then the errors behind this one."""
    lines = [
        f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}"
        for frame, line in walk_tb(error.__traceback__)
    ]
    behind = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    return [*lines, _describe(error), *(_traceback(behind) if behind else ())]


def _event(record: logging.LogRecord) -> str:
    if not record.name.startswith("scrubjay"):  # the SDKs put whole payloads in their messages
        return f"{record.name} reported an error in {record.funcName}"
    if not record.args:
        return str(record.msg)
    return str(record.msg) % tuple(
        _describe(value) if isinstance(value, BaseException) else value for value in record.args
    )


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = dict(getattr(record, "fields", ()))
    if turn := current_turn.get():
        fields |= {"turn": turn.id, "messages": [entry.id for entry in turn.all_entries]}
    if record.exc_info and (error := record.exc_info[1]):
        fields["error"] = _describe(error)
        # The SDKs attach a traceback to each dropped connection, which is no news.
        if record.name.startswith("scrubjay"):
            fields["traceback"] = _traceback(error)
    return fields


class _Handler(logging.Handler):
    def __init__(self, structured: bool) -> None:
        super().__init__()
        self._structured = structured

    def emit(self, record: logging.LogRecord) -> None:
        if not record.name.startswith("scrubjay") and record.levelno < logging.ERROR:
            return
        line, fields = _event(record), _fields(record)
        if self._structured:
            at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            level = record.levelname.lower()
            line = json.dumps({"at": at, "level": level, "event": line, **fields})
        elif "error" in fields:
            line = f"{line}: {fields['error']}"
        try:
            # Looked up each time, because the terminal chat replaces it to print above the prompt.
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()
        except OSError:  # a log on a full disk must not stop the work
            return


def start_logging(service: bool) -> None:
    logging.basicConfig(level=logging.ERROR, handlers=[_Handler(structured=service)])
    logging.getLogger("scrubjay").setLevel(logging.INFO if service else logging.WARNING)
    logging.getLogger("scrubjay_memory").setLevel(logging.WARNING)
    # In a terminal, the reply itself says that a turn was set aside.
    logging.getLogger("scrubjay_queue").setLevel(logging.INFO if service else logging.ERROR)
    if service:
        logging.captureWarnings(True)  # pydantic's quote the value
        sys.excepthook = lambda _, error, __: log.critical("Crashed", exc_info=error)
        threading.excepthook = lambda at: log.critical("A thread crashed", exc_info=at.exc_value)
