"""The fs door: a request that fits the contract meets the rows, and then the folder."""

import contextlib
import itertools
import re
import stat
import threading
from collections.abc import Iterator

import detector
from launcher import Launcher, Report
from rows import STORES, Costs, Request, Rule, within
from storage import TEMP_PREFIX, Folder
from wire import JSON, Verdict

PAGE = 1000


def check_path(path: str) -> None:
    names = path.split("/")
    if any(name in ("", ".", "..") or name.startswith(TEMP_PREFIX) for name in names):
        raise Verdict(403, 'the path has an element that is "..", ".", empty or reserved', "built-in: stay in the root")
    if re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", path):
        raise Verdict(400, "a path is UTF-8 without control characters")
    if len(path.encode()) > 4096 or len(names) > 64 or any(len(name.encode()) > 255 for name in names):
        raise Verdict(400, "the path is too long")
    if kind := detector.find(path.encode()):
        raise Verdict(403, f"the path holds a secret: {kind}", "built-in: refuse_secrets")


class Door:
    def __init__(self, launcher: Launcher, folder: Folder) -> None:
        self.launcher, self.folder = launcher, folder
        self.rules = [Rule(row) for row in launcher.config["policy"]["rows"]]
        self.lock = threading.Lock()

    def admit(self, subject: str, op: str, resource: str, or_beneath: bool = False) -> list[Rule]:
        own = [r for r in self.rules if r.subject == subject and op in r.ops]
        rules = [r for r in own if within(resource, r.resource)]
        if subject != "app" and not rules and not (or_beneath and any(within(r.resource, resource) for r in own)):
            raise Verdict(403, f"no row grants this to {subject}", "built-in: default deny")
        for rule in rules:
            if not rule.admits(resource, or_beneath):
                rule.deny(f"{op} on {resource} is not allowed")
        return rules

    def act(self, subject: str, op: str, path: str, body: bytes, executable: bool) -> bytes:
        """Carry out anything but a listing, and return what a read has read."""
        check_path(path)
        rules = self.admit(subject, op, "/" + path)
        for rule in (r for r in rules if r.where.get("approval") and op in r.judged):
            with self.lock:
                self.judge(rules, op, path, body, executable)
            question: Report = {
                "subject": subject, "op": op, "resource": "/" + path, "row": rule.name,
                "detail": f"{len(body)} bytes, {body[:200]!r}", "seconds": rule.where.get("approval_seconds", 0),
            }  # fmt: skip
            if not self.launcher.ask(question):
                rule.deny("the person did not approve this")
        with self.lock:
            request, mode, costs = self.judge(rules, op, path, body, executable)
            if op == "append" and request.old is not None:
                self.folder.append(path, body)
            elif op in STORES:
                self.folder.write(path, body, mode & 0o666 | (0o111 if executable else 0))
            elif op == "delete":
                self.folder.remove(path, stat.S_ISDIR(mode))
            elif op == "mkdir":
                self.folder.mkdir(path)
            for rule, cost in zip(rules, costs):
                rule.charge(cost)
        return request.body if op == "read" else b""

    def judge(self, rules: list[Rule], op: str, path: str, body: bytes, executable: bool) -> tuple[Request, int, list[Costs]]:
        try:
            old, mode = self.folder.read(path)
        except FileNotFoundError:
            if op in ("read", "delete"):
                raise
            old, mode = None, 0o666
        if stat.S_ISDIR(mode) and op not in ("delete", "mkdir"):
            raise IsADirectoryError
        body = (old or b"") if op == "read" else body
        tail = (old or b"")[-detector.WINDOW :] if op == "append" else b""
        secret = detector.find(body) or detector.find(tail + body[: detector.WINDOW], len(tail))
        request = Request(op, old, body, secret, self.folder.exists)
        costs = [rule.check(request) for rule in rules]
        if secret:
            raise Verdict(403, f"the content holds a secret: {secret}", "built-in: refuse_secrets")
        if (executable or op == "append" and mode & 0o111) and not any(r.where.get("executable") for r in rules):
            raise Verdict(403, f"no row lets /{path} be executable", "built-in: no executables")
        return request, mode, costs

    def listing(self, subject: str, folder: str, after: str) -> dict[str, JSON]:
        if folder:
            check_path(folder)
        later = (entry for entry in self.walk(subject, folder) if str(entry["path"]).split("/") > after.split("/"))
        files = list(itertools.islice(later, PAGE + 1))
        return {"files": [*files[:PAGE]], **({"next": files[PAGE - 1]["path"]} if len(files) > PAGE else {})}

    def walk(self, subject: str, folder: str) -> Iterator[dict[str, JSON]]:
        self.admit(subject, "read", "/" + folder, or_beneath=True)
        for name, info in self.folder.children(folder):
            path, is_folder = f"{folder}/{name}".lstrip("/"), stat.S_ISDIR(info.st_mode)
            with contextlib.suppress(Verdict, OSError):
                check_path(path)
                with contextlib.suppress(Verdict):
                    self.admit(subject, "read", "/" + path)
                    yield {"path": path, "size": 0, "folder": True} if is_folder else {"path": path, "size": info.st_size}
                if is_folder:
                    yield from self.walk(subject, path)
