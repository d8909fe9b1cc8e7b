"""Logging. It holds no message text, notes or secrets."""

import logging
import sys


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        ours = record.name.startswith("scrubjay")
        if not ours and record.levelno < logging.ERROR:
            return
        # The SDKs attach a traceback to each dropped connection. Only our own are news.
        if not ours and record.exc_info:
            error, record.exc_info = record.exc_info[1], None
            record.msg, record.args = (
                f"{record.getMessage()} ({type(error).__name__}: {error})",
                None,
            )
        # Looked up each time, because the terminal chat replaces it to print above the prompt.
        print(self.format(record), file=sys.stderr, flush=True)


def start_logging(service: bool) -> None:
    form = "%(asctime)s %(levelname)s %(message)s" if service else "%(message)s"
    logging.basicConfig(level=logging.ERROR, format=form, handlers=[_Handler()])
    logging.getLogger("scrubjay").setLevel(logging.INFO if service else logging.WARNING)
    logging.getLogger("scrubjay_memory").setLevel(logging.WARNING)
    # In a terminal, the reply itself says that a turn was set aside.
    logging.getLogger("scrubjay_queue").setLevel(logging.INFO if service else logging.ERROR)
