"""The secret detector, driven by the same data file as the Go nodes'."""

import json
import re

from wire import HERE

_BOUNDARY = {"": "", "line": r"(?:^|(?<=\n))", "word": r"(?:(?<![A-Za-z0-9])|(?<=\\.)|(?<=%..))"}
_PATTERNS: list[tuple[str, bytes, re.Pattern[bytes]]] = [
    (p["kind"], start.encode(), re.compile(f"{_BOUNDARY[p.get('boundary', '')]}{re.escape(start)}(?:{p['rest']})".encode()))
    for p in json.loads((HERE / "patterns.json").read_bytes())["patterns"]
    for start in p["starts"]
]
WINDOW = 1024


def find(text: bytes, known: int = 0) -> str:
    """Return the kind of a secret that ends after the first `known` bytes, or ""."""
    for kind, start, pattern in _PATTERNS:
        if start in text and any(not pattern.match(text, m.start(), known) for m in pattern.finditer(text)):
            return kind
    return ""


def mask(text: str) -> str:
    kind = find(text.encode(errors="replace"))
    return f"[withheld: {kind}]" if kind else text
