"""Rows and their conditions."""

import io
import json
import posixpath
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NoReturn, TypedDict

import schema
from wire import JSON, Verdict, split_json

CHANGES = {"write", "append", "delete", "mkdir"}
STORES = {"write", "append"}
COVERS = {"*": CHANGES | {"read"}, "read": {"read"}, "write": CHANGES, "append": {"append"}, "delete": {"delete"}}
# Each condition, and the ops on which it can bear.
BEARS_ON = {
    **dict.fromkeys(("never", "within", "count", "after", "approval", "approval_seconds"), COVERS["*"]),
    **dict.fromkeys(("max_bytes", "refuse_secrets", "total"), STORES | {"read"}),
    **dict.fromkeys(("section", "schema", "range", "executable"), STORES),
    "append_only": {"write", "delete"},
}


class Section(TypedDict, total=False):
    begin: str
    end: str
    first_line: int
    last_line: int


class Bound(TypedDict, total=False):
    """A range, a count or a total."""

    field: str
    min: int
    max: int
    seconds: int


class Where(TypedDict, total=False):
    never: bool
    within: list[str]
    append_only: bool
    max_bytes: int
    refuse_secrets: bool
    section: Section
    schema: schema.Schema
    range: Bound
    count: Bound
    total: Bound
    after: str
    approval: bool
    approval_seconds: int
    executable: bool


Quota = Literal["count", "total"]
Costs = dict[Quota, Fraction]


class Row(TypedDict, total=False):
    subject: str
    resource: str
    op: str
    where: Where


def within(path: str, tree: str) -> bool:
    return path == tree or path.startswith(tree.rstrip("/") + "/")


@dataclass
class Request:
    op: str
    old: bytes | None  # None if nothing is there, and empty for a folder
    body: bytes  # what is to be stored or returned
    secret: str
    exists: Callable[[str], bool]

    @property
    def result(self) -> bytes:
        return (self.old or b"") + self.body if self.op == "append" else self.body


class Rule:
    def __init__(self, row: Row) -> None:
        self.subject, self.resource = row.get("subject", "app"), row["resource"]
        self.where = row.get("where", Where())
        self.name = f"{row['op']} {self.resource} where {json.dumps(self.where, separators=(',', ':'))}"
        self.ops = COVERS.get(row["op"], set())
        self.judged = self.ops & CHANGES or self.ops
        self.spent: dict[Quota, list[tuple[float, Fraction]]] = {"count": [], "total": []}
        paths = [self.resource, self.where.get("after", "/"), *self.where.get("within", ())]
        plain = all(p == "/" + posixpath.normpath(p).lstrip("/") for p in paths)
        if not (self.ops and plain and all(BEARS_ON.get(key, set()) & self.judged for key in self.where)):
            raise ValueError(f"cannot hold the row {self.name}")
        schema.check(self.where.get("schema", True))

    def deny(self, reason: str) -> NoReturn:
        raise Verdict(403, reason, self.name)

    def admits(self, resource: str, or_beneath: bool = False) -> bool:
        trees = self.where.get("within", ["/"])
        return not self.where.get("never") and any(within(resource, t) or or_beneath and within(t, resource) for t in trees)

    def check(self, r: Request) -> Costs:
        """Raise a Verdict, or return what the request adds to this row's quotas."""
        w = self.where
        if r.secret and w.get("refuse_secrets"):
            self.deny(f"the content holds a secret: {r.secret}")
        if r.op not in self.judged:
            return {}
        if w.get("append_only") and (r.op == "delete" or r.op == "write" and r.old is not None):
            self.deny("the resource is append only")
        if "max_bytes" in w and len(r.result) > w["max_bytes"]:
            self.deny(f"the resource would have more than {w['max_bytes']} bytes")
        if "after" in w and not r.exists(w["after"]):
            self.deny(f"{w['after']} must exist first")
        if "section" in w and (r.op not in STORES or r.old is None or self.outside(r.old) != self.outside(r.result)):
            self.deny("the change reaches outside the section")
        if "schema" in w and not all(schema.fits(w["schema"], record) for record in self.records(r)):
            self.deny("the content does not fit the row's schema")
        if bounds := w.get("range"):
            if not all(bounds.get("min", n) <= n <= bounds.get("max", n) for n in self.numbers(r, bounds["field"])):
                self.deny(f"{bounds['field']} is out of range")
        return {kind: self.cost(kind, r) for kind in self.spent if kind in w}

    def cost(self, kind: Quota, r: Request) -> Fraction:
        quota = self.where[kind]
        amounts = self.numbers(r, quota["field"]) if "field" in quota else [Fraction(1 if kind == "count" else len(r.body))]
        if seconds := quota.get("seconds"):
            self.spent[kind] = [(at, n) for at, n in self.spent[kind] if time.monotonic() - at < seconds]
        if any(n < 0 for n in amounts) or sum(amounts) + sum(n for _, n in self.spent[kind]) > quota["max"]:
            self.deny(f"this is negative, or would pass the {kind} of {quota['max']}")
        return sum(amounts, Fraction())

    def charge(self, costs: Costs) -> None:
        for kind, amount in costs.items():
            self.spent[kind].append((time.monotonic(), amount))

    def outside(self, text: bytes) -> tuple[list[bytes], list[bytes]]:
        """Return the lines before and after the section."""
        section, lines = self.where["section"], io.BytesIO(text).readlines()
        if "begin" not in section:
            return lines[: section["first_line"] - 1], lines[section["last_line"] :]
        markers = [marker.encode().strip(b" \t\r\n") for marker in (section["begin"], section["end"])]
        found = [(i, bare) for i, line in enumerate(lines) if (bare := line.strip(b" \t\r\n")) in markers]
        if [bare for _, bare in found] != markers:
            self.deny("the text does not have exactly one such section")
        return lines[: found[0][0] + 1], lines[found[1][0] :]

    def records(self, r: Request) -> list[JSON]:
        if r.op not in STORES:
            return []
        values = split_json(r.body)
        if not values or r.op == "write" and len(values) > 1:
            self.deny("the content is not one well-formed JSON value")
        if r.op == "append" and r.old and r.old[-1] not in b"\n}]":
            self.deny("the file does not end after a whole record")
        return values

    def numbers(self, r: Request, field: str) -> list[Fraction]:
        keys = [k.replace("~1", "/").replace("~0", "~") for k in field.split("/")[1:]] if field[0] == "/" else [field]
        numbers = []
        for value in self.records(r):
            for key in keys:
                members = value if isinstance(value, dict) else {}
                value = members[key] if [k for k in members if k.casefold() == key.casefold()] == [key] else None
            if isinstance(value, bool) or not isinstance(value, (int, Decimal)) or abs(Decimal(value).adjusted()) > 64:
                self.deny(f"each record needs one plain number in {field}")
            numbers.append(Fraction(value))
        return numbers
