"""The node's half of the start-up protocol."""

import collections
import itertools
import json
import os
import queue
import socket
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import TypedDict

from rows import Row

Report = Mapping[str, str | int | bool]
MAX_QUESTIONS = 32


class Policy(TypedDict):
    rows: list[Row]


class Config(TypedDict, total=False):
    protocol: int
    session: str
    role: str
    manifest: str
    identity: dict[str, str]
    peers: list[str]
    root: str
    policy: Policy


class Launcher:
    def __init__(self) -> None:
        self.config: Config = json.loads(sys.stdin.buffer.readline())
        if self.config["protocol"] != 1:
            raise ValueError("this node speaks start-up protocol 1")
        self.recent: collections.deque[Report] = collections.deque(maxlen=256)
        self._ids = itertools.count(1)
        self._room = threading.Semaphore(MAX_QUESTIONS)
        self._waiting: dict[int, queue.SimpleQueue[bool]] = {}
        self._output = threading.Lock()

    def wait(self) -> None:
        """Deliver the person's answers, and return when the node is to exit."""
        for line in sys.stdin.buffer:
            answer = json.loads(line)
            self._waiting.pop(answer["id"]).put(answer["allow"])

    def sockets(self) -> Iterator[tuple[str, socket.socket]]:
        """Yield each socket to serve, with its kind: "listener" or "connection"."""
        channel = socket.socket(fileno=3)
        while True:
            message, fds, _, _ = socket.recv_fds(channel, 1024, 1)
            if not message:
                return
            yield json.loads(message)["kind"], socket.socket(fileno=fds[0])

    def audit(self, entry: Report) -> None:
        self.recent.append(entry)
        self._send("audit", entry)

    def ask(self, question: Report) -> bool:
        """Wait for the person. The launcher always answers, with a no if they do not."""
        if not self._room.acquire(blocking=False):
            return False
        number = next(self._ids)
        answer = self._waiting[number] = queue.SimpleQueue()
        self._send("ask", {**question, "id": number})
        allow = answer.get()
        self._room.release()
        return allow

    def _send(self, kind: str, report: Report) -> None:
        clipped = {k: v[:4096].encode(errors="replace").decode() if isinstance(v, str) else v for k, v in report.items()}
        with self._output:
            try:
                sys.stdout.buffer.write(json.dumps({kind: clipped}, ensure_ascii=False).encode() + b"\n")
                sys.stdout.buffer.flush()
            except OSError:
                os._exit(1)  # a node that cannot be audited must not serve
