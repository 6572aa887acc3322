#!/usr/bin/python3 -EsB
"""sharness.fs.python: the fs door over a folder, in Python's standard library."""

import os
import socket
import ssl
import sys
import tempfile
import threading
from typing import TypedDict, cast

from door import Door
from launcher import Config, Launcher
from server import Handler
from storage import Folder

PATIENCE = 5
Pairs = tuple[tuple[str, str], ...]


class Certificate(TypedDict, total=False):
    subject: tuple[Pairs, ...]
    subjectAltName: Pairs


def tls_context(config: Config) -> ssl.SSLContext:
    identity = config["identity"]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=identity["ca"])
    # The ssl module loads keys only from a file. A node's /tmp is private to it.
    with tempfile.NamedTemporaryFile("w") as pem:
        pem.write(identity["cert"] + identity["key"])
        pem.flush()
        context.load_cert_chain(pem.name)
    return context


def peer_role(conn: ssl.SSLSocket, config: Config) -> str:
    """Return the peer's role if it has an edge and is bound to this manifest."""
    cert = cast(Certificate, conn.getpeercert())
    uris = [value for kind, value in cert.get("subjectAltName", ()) if kind == "URI"]
    hashes = [value for rdn in cert.get("subject", ()) for key, value in rdn if key == "dnQualifier"]
    for role in config["peers"]:
        if uris == [f"spiffe://{config['session']}/{role}"] and hashes == [config["manifest"]]:
            return role
    raise PermissionError("the peer has no edge to this node, or is bound to another manifest")


class Node:
    def __init__(self) -> None:
        self.launcher = Launcher()
        self.tls = tls_context(self.launcher.config)
        self.door = Door(self.launcher, Folder(self.launcher.config.get("root", "")))

    def run(self) -> None:
        threading.Thread(target=self.take_sockets, daemon=True).start()
        self.launcher.wait()
        with self.door.lock:  # a change that has begun is finished first
            os._exit(0)

    def take_sockets(self) -> None:
        for kind, sock in self.launcher.sockets():
            serve = self.accept if kind == "listener" else self.serve
            threading.Thread(target=serve, args=(sock,), daemon=True).start()

    def accept(self, listener: socket.socket) -> None:
        # With a timeout, accept waits whether or not the listener came in blocking mode.
        listener.settimeout(3600)
        while True:
            try:
                conn, _ = listener.accept()
            except TimeoutError:
                continue
            threading.Thread(target=self.serve, args=(conn,), daemon=True).start()

    def serve(self, raw: socket.socket) -> None:
        raw.settimeout(PATIENCE)
        role = None
        try:
            with self.tls.wrap_socket(raw, server_side=True) as conn:
                role = peer_role(conn, self.launcher.config)
                Handler(conn, role, self.door)
        except OSError as error:
            if role is None:
                self.launcher.audit({"op": "connect", "allowed": False, "reason": str(error)})


if __name__ == "__main__":
    if os.environ.get("SHARNESS_AI_STARTUP") != "1":
        sys.exit("node.py: name this program as a door's exec, or run `sharness-ai conformance` on it")
    try:
        node = Node()
    except (OSError, ValueError) as error:
        sys.exit(f"node.py: {error}")
    node.run()
