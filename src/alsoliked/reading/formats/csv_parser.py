"""Python's CSV parser, with room for our longest values."""

from __future__ import annotations

from importlib.util import find_spec, module_from_spec
from typing import Any

from alsoliked.limits import MAX_LINE_BYTES


def _own_parser() -> Any:
    """A second instance of the module. Raising the limit of `csv` would raise it for everyone."""
    spec: Any = find_spec("_csv")
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(MAX_LINE_BYTES)
    return parser


csv = _own_parser()
