"""The JSON schemas of what the service takes and gives, for its OpenAPI description."""

from __future__ import annotations

from typing import Any

from alsoliked.server.batches import MAX_BATCH

Schema = dict[str, Any]


def _kinds(**fields: str | Schema) -> Schema:
    """An object; a kind such as "string null" allows either."""
    return {
        "type": "object",
        "properties": {
            name: {"type": kind.split()} if isinstance(kind, str) else kind
            for name, kind in fields.items()
        },
    }


def _record(**fields: str | Schema) -> Schema:
    return {**_kinds(**fields), "required": list(fields)}


def _list(members: Schema) -> Schema:
    return {"type": "array", "items": members}


def _results(**fields: str | Schema) -> Schema:
    return _record(results=_list(_record(**fields)), notices=_list({"type": "string"}))


_SCORED = {"title": "string null", "score": "number null", "source": "string"}
_REASON = _kinds(item="string", user="string", title="string null", score="number")

RECOMMENDATIONS = _results(item="string", **_SCORED, because=_list(_REASON), rest="number null")
ITEMS = _results(item="string", **_SCORED, shared="integer", union="integer")
USERS = _results(user="string", **_SCORED, shared="integer", union="integer")
RATING = _results(user="string", item="string", title="string null", rating="number")
MATCHES = _results(item="string", title="string null", users="integer")
PEOPLE = _results(user="string", likes="integer")
HIDDEN = _results(item="string")
INFO = _record(
    **dict.fromkeys(("rows", "users", "items", "likes", "dropped"), "integer"),
    columns="object",
    settings="object",
)
HEALTH = _record(status="string", pending="integer")
HIDING = _record(item="string", hidden="boolean", found="boolean")
ERASURE = _record(user="string", found="boolean")
RECEIPT = _record(accepted="integer", erased="integer", repeated="boolean")
PROBLEM = _record(detail="string")
EVENTS = {
    **_list(
        {
            **_kinds(
                user="string number",
                item="string number",
                rating="number null",
                time="string number null",
            ),
            "required": ["user", "item"],
            "additionalProperties": False,
        }
    ),
    "maxItems": MAX_BATCH,
}


def content(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def responses(schema: Schema) -> dict[int | str, Schema]:
    return {
        200: content(schema),
        "4XX": {"description": "The cause is in `detail`.", **content(PROBLEM)},
        507: {"description": "A file could not be written.", **content(PROBLEM)},
    }
