"""Typer's commands, without its check of values that need none.

Typer checks every value with Pydantic, whose import would be a quarter of a quick command's time.
"""

import inspect
from functools import partial
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup

_TEXTS = (str, str | None, list[str], list[str] | None)


def _value(parameter: Any, is_text: bool, context: Any, value: Any) -> Any:
    if value is None and not parameter.required:
        return [] if parameter.multiple or parameter.nargs != 1 else None
    if is_text and type(value) in (str, list):
        return value
    return type(parameter).process_value(parameter, context, value)


class _Sparing:
    callback: Any

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        declared = inspect.signature(self.callback).parameters
        for each in parameters:
            is_text = (
                each.name in declared and get_args(declared[each.name].annotation)[0] in _TEXTS
            )
            each.process_value = partial(_value, each, is_text)
        return parameters


class Subcommand(_Sparing, TyperCommand):
    pass


class Program(_Sparing, TyperGroup):
    pass
