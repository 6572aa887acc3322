"""Verdicts, strict JSON, and the hash of a contract."""

import hashlib
import json
from decimal import Decimal
from pathlib import Path
from typing import NoReturn, Union

JSON = Union[None, bool, int, Decimal, str, list["JSON"], dict[str, "JSON"]]
HERE = Path(__file__).parent


class Verdict(Exception):
    """Any answer that is not a success."""

    def __init__(self, status: int, reason: str, row: str = "", allowed: bool = False) -> None:
        super().__init__(reason)
        self.fields: dict[str, str | int | bool] = {"allowed": allowed, "status": status, "reason": reason, "row": row}
        self.status = status


def hash_of(name: str) -> str:
    """Hash a file's canonical form. With ASCII keys and no fractions, this is RFC 8785."""
    value = json.loads((HERE / name).read_bytes())
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def _object(pairs: list[tuple[str, JSON]]) -> dict[str, JSON]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a key is repeated")
    return members


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def split_json(data: bytes) -> list[JSON]:
    """Return the values that follow one another in data, or none if it is malformed."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal, parse_constant=_constant)
    values = []
    try:
        text = data.decode()
        while text := text.lstrip(" \t\r\n"):
            value, end = decoder.raw_decode(text)
            values.append(value)
            text = text[end:]
    except (ValueError, ArithmeticError, RecursionError):
        return []
    return values
