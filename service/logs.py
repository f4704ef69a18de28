"""The log: a line of JSON on standard error for each request, and for each event."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"()": f"{__name__}.Handler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn.error": {"level": "INFO"}},
}


def write(level: str, message: str, **fields: object) -> None:
    """Requests are logged straight from here: `logging` would add a tenth to a prediction."""
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    if request_id := REQUEST_ID.get():
        entry["request_id"] = request_id
    # A log that is full or closed must not stop the service.
    with suppress(OSError):
        sys.stderr.buffer.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
        sys.stderr.buffer.flush()


class Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        fields = {"error": _valid("".join(traceback.format_exception(error)))} if error else {}
        write(record.levelname.lower(), _valid(record.getMessage()), **fields)


def _valid(text: str) -> str:
    return text.strip().encode(errors="backslashreplace").decode()
