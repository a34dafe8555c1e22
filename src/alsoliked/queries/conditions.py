"""The conditions of `where`, such as price<20. They are parsed, and never run as code."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.errors import OptionError
from alsoliked.likes.ids import id_text, some_ids
from alsoliked.likes.merge_rules import NO_TIME, day_of
from alsoliked.queries.attributes import Attribute, AttributeTable, numbers_in
from alsoliked.queries.members import members
from alsoliked.reading.values import times
from alsoliked.text import printable, quoted

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(?s)([^<>=!]+)(<=|>=|!=|==|=|<|>)(.*)")
_QUOTED = re.compile(r"""(?s)(["'])(.*)\1""")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FIRST_DAY = 365  # A small number is read as a moment in 1970, and is no date.


@dataclass(frozen=True)
class Condition:
    text: str
    attribute: Attribute
    met: Array  # Marks on the rows of the attributes' table.
    notices: tuple[str, ...]


def condition(text: str, table: AttributeTable) -> Condition:
    name, sign, value = _parsed(text)
    attribute, option = table.column(name, "`where`"), f"`where` {quoted(text)}"
    if sign in _ORDERS:
        values, limit, notices = _comparable(attribute, value, option)
        met = _ORDERS[sign](values, limit)
    else:
        met, notices = _equal(attribute, value, option)
        if sign == "!=":
            met = ~met & ~attribute.is_gap
    return Condition(text, attribute, met[attribute.codes], notices)


def _parsed(text: str) -> tuple[str, str, str]:
    found = _CONDITION.fullmatch(printable(text))
    name, sign, value = map(id_text, found.groups()) if found else ("", "", "")
    if in_quotes := _QUOTED.fullmatch(value):
        value = in_quotes[2]
    if not (name and value) or (value[0] in "<>=" and not in_quotes):
        raise OptionError(
            f"`where` {quoted(text)} is no condition. Write an attribute, one of < <= > >= = !=, "
            "and a value, such as price<20. In a shell, put it in quotes."
        )
    return name.strip("\"'`"), sign, value


def _comparable(
    attribute: Attribute, value: str, option: str
) -> tuple[Array, float, tuple[str, ...]]:
    """The attribute's distinct values and the limit, as numbers or as days; and notices."""
    if _DATE.fullmatch(value):
        days, (limit,) = _days(attribute.texts, attribute.name), _days(pa.array([value]), "")
        if np.isfinite(limit):
            return days, limit, attribute.require(days, "dates", option)
    (limit,) = numbers_in(pa.array([value]))
    if np.isnan(limit):
        raise OptionError(
            f"{option} compares {quoted(attribute.name)} with {quoted(value)}, which is no number "
            f"and no date such as 2024-01-31.{_one_at_a_time(value)}"
        )
    return attribute.numbers, limit, attribute.require_numbers(option)


def _days(texts: pa.Array, name: str) -> Array:
    parsed = times.read_times(pc.if_else(pc.equal(texts, ""), None, texts), "date", None, set())
    if times.doubt(parsed.evidence - {"unknown digits"}):
        raise OptionError(f"The dates in {quoted(name)} are in doubt. Write them as 2024-01-31.")
    days = day_of(parsed.values)
    is_number = "epoch" in parsed.evidence and days < _FIRST_DAY
    return np.where(parsed.bad | is_number | (parsed.values == NO_TIME), np.nan, days)


def _one_at_a_time(value: str) -> str:
    return " Give each condition on its own." if re.search("[<>=]", value) else ""


def _equal(attribute: Attribute, value: str, option: str) -> tuple[Array, tuple[str, ...]]:
    """Marks the texts that are the value, or one of several that "|" separates in it."""
    wanted, texts = [each.strip() for each in value.split("|") if each.strip()], attribute.texts
    # A list such as "summer, gift", or a path such as "Shop > Bags", is each of its parts too.
    parts = pc.replace_substring_regex(texts, r", |,(\D)| > ", r"|\1")
    found = members(pc.binary_join_element_wise(texts, parts, pa.scalar("|", texts.type)), wanted)
    numbers = numbers_in(pa.array(wanted, texts.type))
    if not np.isnan(numbers).all():
        return found.marks | np.isin(attribute.numbers, numbers), ()
    if not found.unknown:
        return found.marks, ()
    if hint := _one_at_a_time(value):
        raise OptionError(f"{option} looks for {quoted(value)}, which no item has.{hint}")
    hint = f" Did you mean {some_ids(found.near, 3)}?" if found.near else ""
    lacking = f"{printable(attribute.name)} {some_ids(found.unknown)}"
    return found.marks, (f"No item has the {lacking} (`where`).{hint}",)
