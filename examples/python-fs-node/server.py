"""HTTP on one connection: the contract, the door, and one audit line per request."""

import errno
import json
import re
import ssl
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler
from socketserver import BaseServer
from urllib.parse import parse_qsl, unquote

import detector
import schema
from door import Door
from launcher import Report
from storage import MAX_BYTES
from wire import HERE, Verdict, hash_of, split_json

NAME = "sharness.fs.python"
ACCEPTS = json.loads((HERE / "ACCEPTS.json").read_bytes())
ROUTES = ACCEPTS["routes"] + [{"op": op, "method": "GET", "path": f"/v0/{op}"} for op in ("hello", "accepts", "policy", "log")]
HELLO = {
    "pbp": 1, "name": NAME, "door": ACCEPTS["vocabulary"], "mode": "live", "targets": [{"name": NAME, "mode": "live"}],
    "accepts": hash_of("ACCEPTS.json"), "emits": hash_of("EMITS.json"),
}  # fmt: skip
IDLE_SECONDS = 120
Content = bytes | Mapping[str, object]


def verdict_of(error: OSError, op: str) -> Verdict:
    if isinstance(error, FileNotFoundError) or isinstance(error, NotADirectoryError) and op in ("read", "list", "delete"):
        return Verdict(404, "no such file or folder", allowed=True)
    if isinstance(error, (IsADirectoryError, NotADirectoryError)) or error.errno == errno.ENOTEMPTY:
        return Verdict(409, "a file or a folder is in the way", allowed=True)
    return Verdict(502, f"the target failed: {error.strerror or error}", allowed=True)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS

    def __init__(self, conn: ssl.SSLSocket, subject: str, door: Door) -> None:
        self.subject, self.door = subject, door
        super().__init__(conn, (subject, 0), BaseServer((subject, 0), BaseHTTPRequestHandler))

    def __getattr__(self, name: str) -> Callable[[], None]:
        """Take every method, so that the contract decides about each."""
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def log_message(self, format: str, *args: object) -> None:
        """The audit line is the log."""

    def answer(self) -> None:
        self.op, self.resource = self.command, self.path
        try:
            try:
                status, content = self.dispatch(self.receive())
            except OSError as error:
                raise verdict_of(error, self.op) from None
            entry: Report = {"allowed": True, "status": status}
        except Verdict as verdict:
            status, content, entry = verdict.status, verdict.fields, verdict.fields
        self.door.launcher.audit({**entry, "subject": self.subject, "op": detector.mask(self.op), "resource": detector.mask(self.resource)})
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        if status != 204:
            self.send_header("Content-Type", "application/octet-stream" if data is content else "application/json")
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if data and self.command != "HEAD":
            self.wfile.write(data)

    def receive(self) -> bytes:
        keep_open, self.close_connection = not self.close_connection, True
        body = bytearray()

        def take(size: int) -> None:
            if not 0 <= size <= MAX_BYTES - len(body):
                raise Verdict(413, f"this node takes bodies of up to {MAX_BYTES} bytes")
            body.extend(piece := self.rfile.read(size))
            if len(piece) < size:
                raise ValueError

        try:
            if self.headers["Transfer-Encoding"] != "chunked":
                take(int(self.headers.get("Content-Length", "0")))
            else:
                while size := int(self.rfile.readline(32), 16):
                    take(size)
                    self.rfile.readline(2)
                self.rfile.readline(2)
        except (ValueError, OSError):
            raise Verdict(400, "the body was malformed, cut short or too slow") from None
        self.close_connection = not keep_open
        return bytes(body)

    def dispatch(self, body: bytes) -> tuple[int, Content]:
        raw_path, _, raw_query = self.path.partition("?")
        self.resource = unquote(raw_path, errors="surrogateescape")
        for route in ROUTES:
            found = re.fullmatch(route["path"].replace("{path}", "(.+)"), self.resource, re.DOTALL)
            if found and route["method"] == self.command:
                break
        else:
            raise Verdict(404, "sharness.fs has no such route")
        self.op, path, limits = route["op"], "".join(found.groups()), route.get("body", {})
        query = dict(pairs := parse_qsl(raw_query, keep_blank_values=True))
        if len(query) != len(pairs) or query.keys() - route.get("query", ()) or query.get("executable", "true") not in ("true", "false"):
            raise Verdict(400, "a query parameter is unknown, repeated or malformed")
        if len(body) > limits.get("max_bytes", 0):
            raise Verdict(413, "the body is larger than this route takes")
        if "schema" in limits:
            values = split_json(body)
            if len(values) != 1 or not isinstance(members := values[0], dict) or not schema.fits(limits["schema"], members):
                raise Verdict(400, "the body does not fit the route's schema")
            path, body = str(members["path"]), b""
        return self.perform(path, query, body)

    def perform(self, path: str, query: dict[str, str], body: bytes) -> tuple[int, Content]:
        launcher = self.door.launcher
        match self.op:
            case "hello":
                return 200, HELLO
            case "accepts":
                return 200, ACCEPTS
            case "policy":
                return 200, launcher.config["policy"]
            case "log" if self.subject == "launcher":
                return 200, {"entries": list(launcher.recent)}
            case "log":
                raise Verdict(403, "only the launcher may read a node's log", "built-in: log")
            case "list":
                self.resource = "/" + query.get("folder", "")
                return 200, self.door.listing(self.subject, query.get("folder", ""), query.get("after", ""))
        self.resource = "/" + path
        content = self.door.act(self.subject, self.op, path, body, query.get("executable") == "true")
        return {"read": 200, "delete": 204}.get(self.op, 201), content
