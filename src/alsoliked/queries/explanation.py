"""`explain`: one item's place in a user's list with every part of its score, or why it has none."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from alsoliked.arrays import INDEX, Rows, marks_at, one_row
from alsoliked.queries.reasons import add_reasons
from alsoliked.queries.request import Request
from alsoliked.queries.rules import Rule
from alsoliked.results import from_lists
from alsoliked.results.lists import Lists
from alsoliked.results.records import Explanation, Recommendation
from alsoliked.text import quoted

if TYPE_CHECKING:
    from alsoliked.queries.attributes import AttributeTable
    from alsoliked.queries.rules import RuleMaker

_BLOCKED = {
    "only": "It is not among the items in `only`.",
    "category": "It is not in that `category`.",
    "exclude": "It is left out by `exclude`.",
    "boost": "Its `boost` is 0.",
    "withheld": "It is hidden.",
}


def explanation(request: Request, item: int, maker: RuleMaker) -> Explanation:
    """A scored item has its rank in the whole list, and a filler only up to the page's end."""
    plan, items = request.plan, maker.items
    names = items.values.at(item), items.title_at(item)
    if why_not := _why_barred(request, item, maker):
        return Explanation(*names, None, None, None, (), None, why_not)
    whole = replace(plan.query, n=plan.width, offset=0, reasons=0)
    lists = request.lists(replace(plan, query=whole, fillers=np.zeros(0, INDEX)))
    if len(plan.fillers) and item not in lists.rows.indices:
        lists = request.lists(replace(plan, query=replace(whole, n=plan.query.end)))
    place = np.flatnonzero(lists.rows.indices == item)
    if not len(place):
        parts = _with_parts(request, Lists(_scored(item), plan.query.source))
        return Explanation(*names, None, None, None, (), None, _why_unscored(request, item, parts))
    _, _, score, source, because, rest = _with_parts(request, lists.at(np.array([0, 1]), place))
    return Explanation(*names, int(place[0]) + 1, score, source, because, rest, None)


def _scored(item: int) -> Rows:
    """The item as a pick. Any score will do, as parts are looked for only if it has one."""
    return one_row([item])._replace(value=np.ones(1, np.float32))


def _with_parts(request: Request, pick: Lists) -> Recommendation:
    plan, likes, sums = request.plan, request.recommender.snapshot.likes, request.sums()
    plan = replace(plan, query=replace(plan.query, reasons=None))
    boost, only_row = plan.rules.boost(sums.boost), np.zeros(1, np.int64)
    add_reasons(pick, sums, boost, only_row, plan, np.zeros(plan.width), signed=True)
    return from_lists.recommendations(pick, likes.users, likes.items)[0]


def _why_barred(request: Request, item: int, maker: RuleMaker) -> str | None:
    """What keeps an item out whatever its score. The user's own history is named first."""
    history, rules = request.history.as_one_row(), request.plan.rules
    if item in request.basket:
        return "It is in the basket."
    if item in history.seen.indices and item not in history.liked.indices:
        return "The user disliked it."
    if item in history.seen.indices and request.plan.query.repeats == "exclude":
        return "The user has had it already."
    if request.excluded is not None and item in request.excluded.indices:
        return "It is among this user's own items in `exclude`."
    for rule in reversed(rules.each):
        if len(rule.blocked) and rule.blocked[item]:
            return _unmet(rule, item, maker.attributes) if rule.conditions else _BLOCKED[rule.name]
    return None


def _unmet(rule: Rule, item: int, table: AttributeTable) -> str:
    rows = np.flatnonzero(table.item == item)
    failed = next((each for each in rule.conditions if not each.met[rows].any()), None)
    if failed is None:
        return "None of its variants meets all of `where`."
    if len(rows) > 1:
        return f"None of its variants meets `where` {quoted(failed.text)}."
    attribute = failed.attribute
    value = attribute.texts[attribute.codes[rows[0]]].as_py()
    has = f"Its {attribute.name} is {quoted(value)}" if value else f"It has no {attribute.name}"
    return f"{has}, so it fails `where` {quoted(failed.text)}."


def _why_unscored(request: Request, item: int, parts: Recommendation) -> str:
    query, snapshot = request.plan.query, request.recommender.snapshot
    likes, sources = snapshot.likes, request.history.as_one_row().sources.indices
    if query.source == "repeat":
        return "The user has not had it, and `repeats` asks only for items that they have had."
    if parts.because or parts.rest:
        return "What counts against it in the user's history outweighs what counts for it."
    if likes.items.is_new[item]:
        if snapshot.settings.text:
            return "Nobody has had it yet, and its words are not near those of the user's items."
        return "Nobody has had it yet, and new items are recommended only with `text` above 0."
    if not likes.items.is_wanted[item]:
        return "Nobody likes it: all who had it disliked it or took it back."
    unfilled = "it is not popular enough to fill the list" if query.fills(True) else "`fill` is off"
    if not len(sources):
        return f"The user has no likes to go on, and {unfilled}."
    if query.source == "users":
        return f"None of the most similar users liked it, and {unfilled}."
    theirs = likes.by_user.take(likes.by_item.row(item)).indices
    if linked := int(np.count_nonzero(marks_at(theirs, len(likes.items))[sources])):
        return (
            f"It has users in common with {linked:,} of the user's items, but is not among the "
            f"nearest `neighbours` of any, and {unfilled}."
        )
    return f"Nobody who had it has had any of the user's items, and {unfilled}."
