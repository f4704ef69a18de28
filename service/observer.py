"""Giving each request an id, and counting and logging it."""

import os
import re
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service import logs, metrics

_HEADER = b"x-request-id"
_PLAIN_ID = re.compile(rb"[\w.:=-]{1,128}")
_METHODS = frozenset(HTTPMethod)


class Observer:
    """Goes around the whole application, so as to see its 500s too."""

    def __init__(self, app: ASGIApp, logs_requests: bool) -> None:
        self._app = app
        self._logs_requests = logs_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status, id = time.perf_counter(), 500, _request_id(scope)
        logs.REQUEST_ID.set(id.decode())

        async def marking(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (_HEADER, id)]
            await send(message)

        try:
            await self._app(scope, receive, marking)
        finally:
            self._record(scope, status, time.perf_counter() - start)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """The query stays out of the log: it can hold a caller's values, or a misplaced key."""
        method, path = scope["method"], scope["path"]
        route = getattr(scope.get("route"), "path", "")
        metrics.count_request(method if method in _METHODS else "", route, status, seconds)
        if self._logs_requests and not (status == 200 and "/health/" in route):
            ms = round(1000 * seconds, 2)
            logs.write("info", "request", method=method, path=path[:500], status=status, ms=ms)


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _PLAIN_ID.fullmatch(value):
            return bytes(value)
    return os.urandom(8).hex().encode()
