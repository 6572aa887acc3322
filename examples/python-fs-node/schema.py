"""The part of JSON Schema that this node holds. A row that needs more stops it."""

from decimal import Decimal
from typing import TypedDict

from wire import JSON


class Keywords(TypedDict, total=False):
    type: str
    properties: dict[str, "Schema"]
    required: list[str]
    additionalProperties: "Schema"
    items: "Schema"
    minLength: int
    maxLength: int
    minimum: int
    maximum: int
    title: str
    description: str


Schema = Keywords | bool
_KEYWORDS = Keywords.__annotations__.keys()
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,), "array": (list,), "string": (str,), "boolean": (bool,),
    "null": (type(None),), "integer": (int,), "number": (int, Decimal),
}  # fmt: skip


def check(schema: Schema) -> None:
    """Raise ValueError for a schema that `fits` would not fully apply."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict) or schema.keys() - _KEYWORDS or str(schema.get("type", "null")) not in _TYPES:
        raise ValueError(f"this node's schemas have one type and only these keywords: {', '.join(sorted(_KEYWORDS))}")
    for child in (*schema.get("properties", {}).values(), schema.get("additionalProperties", True), schema.get("items", True)):
        check(child)


def fits(schema: Schema, value: JSON) -> bool:
    if isinstance(schema, bool):
        return schema
    if "type" in schema and type(value) not in _TYPES[schema["type"]]:
        return False
    if isinstance(value, dict):
        known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        return value.keys() >= set(schema.get("required", ())) and all(fits(known.get(k, others), v) for k, v in value.items())
    if isinstance(value, list):
        return all(fits(schema.get("items", True), item) for item in value)
    if isinstance(value, str):
        return schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
    if isinstance(value, (int, Decimal)) and not isinstance(value, bool):
        return schema.get("minimum", value) <= value <= schema.get("maximum", value)
    return True
