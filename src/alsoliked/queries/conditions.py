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
from alsoliked.reading.values import times
from alsoliked.text import printable, quoted

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(?s)([^<>=!]+)(<=|>=|!=|==|=|<|>)(.*)")
_QUOTED = re.compile(r"""(?s)(["'])(.*)\1""")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_COMPARED = 2000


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
            is_number = ~np.isnan(attribute.numbers)
            is_blank = np.arange(len(met)) == len(met) - 1
            met = ~met & ~(attribute.is_gap if is_number.any() else is_blank)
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
    return attribute.numbers, limit, attribute.require(attribute.numbers, "numbers", option)


def _days(texts: pa.Array, name: str) -> Array:
    parsed = times.read_times(pc.if_else(pc.equal(texts, ""), None, texts), name, None, set())
    if times.doubt(parsed.evidence):
        raise OptionError(f"The dates in {quoted(name)} are in doubt. Write them as 2024-01-31.")
    return np.where(parsed.bad | (parsed.values == NO_TIME), np.nan, day_of(parsed.values))


def _one_at_a_time(value: str) -> str:
    return " Give each condition on its own." if re.search("[<>=]", value) else ""


def _equal(attribute: Attribute, value: str, option: str) -> tuple[Array, tuple[str, ...]]:
    """Marks the texts that are the value, in any case. On either side, "|" separates several."""
    wanted = [each.strip() for each in value.split("|") if each.strip()]
    lists = pc.split_pattern(attribute.texts, "|")
    members, owner = pc.utf8_trim_whitespace(pc.list_flatten(lists)), pc.list_parent_indices(lists)
    lower = pc.utf8_lower(pa.array(wanted, members.type))
    place = np.asarray(pc.index_in(pc.utf8_lower(members), lower).fill_null(-1))
    met = np.zeros(len(attribute.texts), bool)
    met[np.asarray(owner)[place >= 0]] = True
    numbers = numbers_in(pa.array(wanted, members.type))
    if not np.isnan(numbers).all():
        return met | np.isin(attribute.numbers, numbers), ()
    unknown = [each for at, each in enumerate(wanted) if not (place == at).any()]
    if not unknown:
        return met, ()
    if hint := _one_at_a_time(value):
        raise OptionError(f"{option} looks for {quoted(value)}, which no item has.{hint}")
    import difflib

    known = filter(None, members.unique()[:_MOST_COMPARED].to_pylist())
    near = difflib.get_close_matches(unknown[0], list(known), 3)
    hint = f" Did you mean {some_ids(near)}?" if near else ""
    return met, (
        f"No item has the {printable(attribute.name)} {some_ids(unknown)} (`where`).{hint}",
    )
