"""Sending one request: its time-outs, its repeats, and its failure as an exception."""

import email.utils
import itertools
import json
import random
import ssl
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import httpx

from gamserve_client.errors import NoAnswerError, ServiceError, warn
from gamserve_client.progress import upload_bar

Reply = dict[str, Any]

CONNECT_SECONDS = 5.0
FIRST_PAUSE = 0.2
LONGEST_PAUSE = 60.0
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout)
_BROKEN = (httpx.NetworkError, httpx.RemoteProtocolError)


class Body(Protocol):
    """A table as a request's body. Each attempt reads it from the start."""

    @property
    def size(self) -> float:
        """About how many bytes it has."""

    @property
    def headers(self) -> Mapping[str, str]: ...

    @property
    def query(self) -> Mapping[str, Any]: ...

    def chunks(self) -> Iterator[bytes]: ...


class Connection:
    def __init__(
        self, url: str, key: str | None, timeout: float | None, retries: int, progress: bool
    ) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError(f"The service's URL must start with http:// or https://, not {url!r}.")
        # httpx would quote a bad header, and so the key, in its error.
        if key and not (key.isascii() and key.isprintable() and key == key.strip()):
            raise ValueError("The key has a line break, an outer space or a letter beyond ASCII.")
        # Loading the authorities' certificates takes a tenth of a short command's time.
        trust = url.lower().startswith("https") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            self.http = httpx.Client(
                verify=trust,
                base_url=url,
                headers={"Authorization": f"Bearer {key}"} if key else None,
                timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
                # A proxy from the environment cannot reach this machine's loopback.
                mounts={"all://127.0.0.1": None, "all://localhost": None},
            )
        except httpx.InvalidURL as error:
            raise ValueError(f"The service's URL cannot be read. {error}") from None
        self.url = str(self.http.base_url.copy_with(userinfo=b"")).rstrip("/")
        self.progress = progress
        self._retries = retries

    def get(self, path: str, /, **query: Any) -> Reply:
        reply: Reply = self.send("GET", path, query=query, repeatable=True).json()
        return reply

    def ask(self, path: str, fields: Mapping[str, Any]) -> Reply:
        """A POST that stores nothing."""
        return heeded(self.send("POST", path, fields=fields, repeatable=True).json())

    def pages(self, path: str, /, **query: Any) -> Iterator[Reply]:
        while True:
            page = self.get(path, **query)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def send(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool,
        query: Mapping[str, Any] | None = None,
        fields: object = None,
        body: Body | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        into: Path | None = None,
    ) -> httpx.Response:
        """A request that is not `repeatable` is sent again only if it cannot have had an effect.

        With `into`, the reply's content is streamed to that file.
        """
        query = {**(body.query if body else {}), **(query or {})}
        request: dict[str, Any] = {
            "params": {name: value for name, value in query.items() if value is not None},
            "headers": {**(body.headers if body else {}), **(headers or {})},
        }
        if fields is not None:
            request["content"] = to_json(fields)
            request["headers"]["Content-Type"] = "application/json"
        if timeout is not None:
            request["timeout"] = httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        for attempt in itertools.count():
            is_last = attempt >= self._retries
            pause = min(FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1), LONGEST_PAUSE)
            try:
                reply = self._attempt(method, path, request, body, into)
            except httpx.TransportError as error:
                is_safe = isinstance(error, _UNSENT) or (repeatable and isinstance(error, _BROKEN))
                if is_last or not is_safe:
                    raise self._no_answer(error) from error
            else:
                if reply.is_success:
                    break
                is_safe = reply.status_code in ((429, 502, 503, 504) if repeatable else (429,))
                pause = max(pause, _retry_after(reply))
                if is_last or not is_safe or pause > LONGEST_PAUSE:
                    raise self._refusal(reply)
            time.sleep(pause)
        return reply

    def _attempt(
        self, method: str, path: str, request: dict[str, Any], body: Body | None, into: Path | None
    ) -> httpx.Response:
        if into is not None:
            with self.http.stream(method, path, **request) as reply:
                if reply.is_success:
                    _save(reply.iter_bytes(), into)
                else:
                    reply.read()
            return reply
        if body is None:
            return self.http.request(method, path, **request)
        with upload_bar(body.size, self.progress) as bar:

            def counted() -> Iterator[bytes]:
                for chunk in body.chunks():
                    yield chunk
                    bar.update(len(chunk))

            return self.http.request(method, path, content=counted(), **request)

    def _no_answer(self, error: httpx.TransportError) -> NoAnswerError:
        if isinstance(error, _UNSENT):
            return NoAnswerError(
                "unreachable",
                f"No service answers at {self.url}: {error}. Start one with `gamserve serve`, or "
                "set GAMSERVE_URL.",
            )
        if isinstance(error, httpx.TimeoutException):
            return NoAnswerError("timeout", f"{self.url} was silent for longer than the timeout.")
        return NoAnswerError("connection_lost", f"The connection to {self.url} broke: {error}")

    def _refusal(self, reply: httpx.Response) -> ServiceError:
        try:
            problem = reply.json()
            return ServiceError(problem["code"], problem["detail"], reply.status_code)
        except (ValueError, KeyError, TypeError):
            status = f"{reply.status_code} {reply.reason_phrase}"
            detail = f"{self.url} answered {status}, from a proxy or a server that is not gamserve."
            return ServiceError("http_error", detail, reply.status_code)


def _save(chunks: Iterator[bytes], path: Path) -> None:
    """Half of a CSV would pass for a table, so the file gets its name only once it is whole."""
    with TemporaryDirectory(dir=path.parent) as folder:
        unfinished = Path(folder) / path.name
        with unfinished.open("wb") as file:
            file.writelines(chunks)
        unfinished.replace(path)


def heeded(reply: Reply) -> Reply:
    warn(reply.get("warnings", ()))
    return reply


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def _retry_after(reply: httpx.Response) -> float:
    """The header is a number of seconds or, from some proxies, a date."""
    header = reply.headers.get("retry-after", "0")
    if header.isdecimal():
        return float(header)
    try:
        return (email.utils.parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
