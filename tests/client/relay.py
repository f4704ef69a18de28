"""A proxy before the real service, which fails as a network or a gateway can."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

LOSE_REPLY, WITHHOLD_REPLY = "lose", "withhold"


class Relay(ThreadingHTTPServer):
    """Each request meets the next of `faults`: one of those above, or a status with headers."""

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api, self.url = api, f"http://127.0.0.1:{self.server_port}"
        self.faults, self.requests = [], []

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if "transfer-encoding" in self.headers:
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
            del self.headers["transfer-encoding"]
        self.server.requests.append((self.command, self.path, self.headers, body))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, tuple):
            self.answer(*fault, b"<h1>Gateway</h1>")
            return
        reply = self.server.api.request(
            self.command, self.path, content=body, headers=self.headers.items()
        )
        if fault == WITHHOLD_REPLY:
            self.rfile.read()
        elif fault != LOSE_REPLY:
            self.answer(reply.status_code, reply.headers, reply.content)

    do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
