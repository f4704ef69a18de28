"""Who may call. This is settled from the headers alone, before any body is read."""

import secrets
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from service.keys import KEY_FILE, is_loopback
from service.problems import problem

OPEN_PATHS = frozenset({"/health/live", "/health/ready", "/docs", "/openapi.json"})

Headers = Mapping[bytes, bytes]


class Gate:
    """Requires the key where there is one. Where there is none, keeps web pages out."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app = app
        self._key = None if key is None else key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"] not in OPEN_PATHS:
            headers = dict(scope["headers"])
            refusal = _check_local(headers) if self._key is None else _check_key(headers, self._key)
        await (refusal or self._app)(scope, receive, send)


def _check_key(headers: Headers, key: bytes) -> Response | None:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer" and secrets.compare_digest(given.strip(), key):
        return None
    return problem(
        401,
        "unauthorized",
        "Send the service's key as 'Authorization: Bearer KEY'. It is GAMSERVE_API_KEY, or else "
        f"in the file {KEY_FILE} in the data folder.",
        {"WWW-Authenticate": "Bearer"},
    )


def _check_local(headers: Headers) -> Response | None:
    """Refuse a page from another site (by Origin), even one whose name points here (by Host)."""
    host = headers.get(b"host", b"localhost")
    if not _names_loopback(host):
        return _foreign("Host", host)
    origin = headers.get(b"origin")
    return None if origin in (None, b"http://" + host) else _foreign("Origin", headers[b"origin"])


@lru_cache(maxsize=16)
def _names_loopback(host: bytes) -> bool:
    try:
        return b"@" not in host and is_loopback(urlsplit(f"//{host.decode()}").hostname or "")
    except ValueError:
        return False


def _foreign(header: str, value: bytes) -> Response:
    return problem(
        403,
        f"foreign_{header.lower()}",
        f"A service without a key refuses the {header} {value.decode('latin-1')!r}. Call it as "
        "localhost, or set GAMSERVE_API_KEY and send that key.",
    )
