"""A webhook and a mail server on loopback."""

import json
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Event, Thread

SECRET = "Zq7hunter2xK"


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.place = f"127.0.0.1:{self.server_address[1]}"
        self.received, self.closed = [], Event()
        self.accepts = lambda: True
        """Asked when a message has been read. One that it refuses is not kept."""

    def handle_error(self, *_):
        """Senders get killed."""


class Webhook(_Server):
    def __init__(self):
        super().__init__(_WebRequest)
        self.url = f"json://me:{SECRET}@{self.place}/hook/{SECRET}?-token={SECRET}"
        self.heartbeat_url, self.beats = f"http://{self.place}/ping/{SECRET}", 0

    @property
    def titles(self):
        return [payload["title"] for payload in self.received]


class _WebRequest(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if accepted := self.server.accepts():
            self.server.received.append(payload)
        self._answer(accepted)

    def do_GET(self):
        accepted = self.server.accepts()
        self.server.beats += accepted
        self._answer(accepted)

    def _answer(self, accepted):
        self.send_response(200 if accepted else 503)
        self.end_headers()
        self.wfile.write(b"ok" if accepted else f"no {self.path}".encode())

    def log_message(self, *_):
        pass


class MailServer(_Server):
    def __init__(self):
        super().__init__(_MailSession)
        self.url = f"mailto://me:{SECRET}@{self.place}?from=shopbid@example.com&to=owner@example.com"

    @property
    def titles(self):
        return [mail["Subject"] for mail in self.received]


class _MailSession(StreamRequestHandler):
    def handle(self):
        answers = {b"EHLO": b"250-loopback\r\n250 AUTH PLAIN", b"AUTH": b"235 welcome", b"QUIT": b"221 bye"}
        self.wfile.write(b"220 loopback\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            self.wfile.write((self._take() if verb == b"DATA" else answers.get(verb, b"250 ok")) + b"\r\n")

    def _take(self):
        self.wfile.write(b"354 go on\r\n")
        lines = []
        while (line := self.rfile.readline()) != b".\r\n":
            if not line:
                raise ConnectionAbortedError
            lines.append(line.removeprefix(b"."))
        if not self.server.accepts():
            return f"451 not now, {SECRET}".encode()
        self.server.received.append(message_from_bytes(b"".join(lines), policy=policy.default))
        return b"250 kept"


@contextmanager
def running(server):
    with server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closed.set()
            server.shutdown()


def leaks(*paths):
    """The files, in these folders, that hold the secret."""
    return [
        file
        for path in paths
        for file in path.rglob("*")
        if file.is_file() and SECRET.encode() in file.read_bytes()
    ]
