"""The reasons for picks: the largest parts of each score, and what lies behind each part."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import NO_MARKS, Array, Rows, room_for, used
from alsoliked.kernels.formula import OWN_TERM, TERMS, WORDS_TERM
from alsoliked.kernels.reasons import explain
from alsoliked.likes.event_kinds import LIKE, place_of
from alsoliked.likes.histories import Histories
from alsoliked.queries.plan import Plan
from alsoliked.queries.sums import Sums
from alsoliked.results.lists import Details, Lists

_FEW_REASONS = 1000  # Room for so few is not worth counting exactly.


def add_reasons(
    lists: Lists,
    sums: Sums,
    boost: Array,
    users: Array,
    plan: Plan,
    totals: Array,
    signed: bool = False,
) -> None:
    """A row of reasons for each pick, and what they leave of its score. `totals` is scratch.

    signed: whether the parts that count against a pick are listed too.
    """
    picks, histories, extra = lists.rows, sums.histories, sums.extra
    query, sources, size = plan.query, Rows(*sums.sources), len(picks.indices)
    parts = 1 if extra is None else TERMS  # The most that one source gives to one score.
    most = parts * len(sources.indices) if query.reasons is None else query.reasons
    room = most * size
    if room > _FEW_REASONS:
        room = int(np.minimum(parts * sources.sizes(users), most) @ picks.sizes())
    out, rest = room_for(size, room), np.zeros(size)
    unnamed = NO_MARKS if query.source == "users" else plan.unnamed
    written = explain(
        users, tuple(picks), sums.sources, sums.table, extra, boost, unnamed, most,
        -np.inf if signed else 0.0, totals, rest, out,
    )  # fmt: skip
    lists.because = because = used(out, written)
    lists.rest, places = rest, because.indices
    if extra is not None:
        terms, places = np.divmod(places, max(len(sources.indices), 1))
        lists.details = Details(terms)
    if histories is not None and histories.source_kinds is not None:
        lists.kinds = histories.source_kinds[places], histories.rules.kinds.names
    because.indices[:] = sources.indices[places]
    if sums.own_term and histories is not None:
        _add_own_history(lists, histories, places)
    if sums.words_term and sums.words and lists.details:
        others = picks.indices.repeat(because.sizes())
        is_of_words = lists.details.terms == WORDS_TERM
        lists.details.words = sums.words.in_common(because.indices, others, is_of_words)


def _add_own_history(lists: Lists, histories: Histories, places: Array) -> None:
    """`places` are those of the reasons among the sources."""
    details = lists.details
    assert details is not None
    details.counts, times = histories.times_had(places), histories.of_sources("time", places)
    details.times = np.full(len(places), np.nan) if times is None else times
    # A plain like may have been a purchase or a loan, so its repeat is just called that.
    kinds, names = lists.kinds or (np.zeros(len(places), np.uint8), ["like"])
    kinds[(details.terms == OWN_TERM) & (kinds == place_of(LIKE))] = len(names)
    lists.kinds = kinds, [*names, "repeat"]
