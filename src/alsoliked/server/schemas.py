"""The JSON schemas of what the service takes and gives."""

from __future__ import annotations

from typing import Any, get_args, get_origin, get_type_hints

from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.ids import Id
from alsoliked.server.batches import MAX_BATCH
from alsoliked.store.logged_rows import POSTED

Schema = dict[str, Any]

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def _of_type(kind: Any) -> Schema:
    if kind == Id:
        return {"type": "string"}  # As `as_dict` writes it.
    if kind in _TYPES:
        return {"type": _TYPES[kind]}
    if kind is dict:
        return {"type": "object"}
    if hasattr(kind, "_fields"):
        return _closed(_object(**get_type_hints(kind)))
    if get_origin(kind) in (tuple, list):
        return _array(_of_type(get_args(kind)[0]))
    return {"anyOf": [_of_type(each) for each in get_args(kind)]}


def _object(**members: Any) -> Schema:
    """Each member is a schema or a Python type."""
    schemas = {
        name: each if isinstance(each, dict) else _of_type(each) for name, each in members.items()
    }
    return {"type": "object", "properties": schemas, "required": list(members)}


def _closed(schema: Schema) -> Schema:
    return {**schema, "additionalProperties": False}


def _array(members: Schema) -> Schema:
    return {"type": "array", "items": members}


def results(record: Any, has_attributes: bool = False) -> Schema:
    """For the JSON form of `Results` of one kind of record."""
    schema = _of_type(record)
    for each in schema.get("anyOf", [schema]) if has_attributes else ():
        each["additionalProperties"] = _of_type(str | float | None)
    return _object(results=_array(schema), notices=list[str])


def _posted_event() -> Schema:
    values = {
        name: str | float | None if INPUT_FIELDS[name].parser in ("time", "kind") else float | None
        for name in POSTED
    }
    event = _object(user=str | float, item=str | float, **values)
    return _closed({**event, "required": ["user", "item"]})


HIDDEN = _object(results=_array(_object(item=str)), notices=list[str])
INFO = _object(
    rows=int,
    users=int,
    items=int,
    new_items=int,
    variants=int,
    attributes=list[str],
    likes=int,
    pairs=dict,
    kinds=dict,
    dropped=int,
    columns=dict,
    settings=dict,
)
HEALTH = _object(status=str, pending=int)
HIDING = _object(item=str, hidden=bool, found=bool)
ERASURE = _object(user=str, found=bool)
RECEIPT = _object(accepted=int, erased=int, repeated=bool)
PROBLEM = _object(detail=str)
EVENTS = {**_array(_posted_event()), "maxItems": MAX_BATCH}
