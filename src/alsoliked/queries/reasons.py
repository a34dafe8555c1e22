"""The reasons for picks: the largest parts of each score, and what lies behind each part."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import NO_MARKS, Array, Rows, room_for, used
from alsoliked.kernels.formula import OWN_TERM, TERMS, WORDS_TERM
from alsoliked.kernels.reasons import explain
from alsoliked.likes.event_kinds import LIKE, place_of
from alsoliked.queries.plan import Plan
from alsoliked.queries.sums import Sums
from alsoliked.results.lists import Details, Lists

_FEW_REASONS = 1000  # Room for so few is not worth counting exactly.


def add_reasons(lists: Lists, sums: Sums, users: Array, plan: Plan, totals: Array) -> None:
    """A row of reasons for each pick, and what they leave of its score. `totals` is scratch."""
    picks, histories, terms = lists.rows, sums.histories, 1 if sums.extra is None else TERMS
    query, sources, size = plan.query, Rows(*sums.sources), len(picks.indices)
    most = terms * len(sources.indices) if query.reasons is None else query.reasons
    room = most * size
    if room > _FEW_REASONS:
        room = int(np.minimum(terms * sources.sizes(users), most) @ picks.sizes())
    out, rest = room_for(size, room), np.zeros(size)
    unnamed = NO_MARKS if histories is None else plan.unnamed
    written = explain(
        users, tuple(picks), sums.sources, sums.table, sums.extra, sums.boost, unnamed, most,
        totals, rest, out,
    )  # fmt: skip
    lists.because = because = used(out, written)
    lists.rest, places = rest, because.indices
    if sums.extra is not None:
        term, places = np.divmod(places, max(len(sources.indices), 1))
    if histories is not None and histories.source_kinds is not None:
        lists.kinds = histories.source_kinds[places], histories.rules.kinds.names
    details = None if sums.extra is None else _details(lists, sums, term, places)
    lists.details, because.indices[:] = details, sources.indices[places]


def _details(lists: Lists, sums: Sums, term: Array, places: Array) -> Details:
    """`places` are those of the reasons among the sources."""
    histories, words, details = sums.histories, sums.words, Details(term)
    assert histories is not None and lists.because is not None
    if sums.has_own:
        counts, times = (histories.of_sources(name, places) for name in ("count", "time"))
        details.counts = np.ones(len(places), np.int64) if counts is None else counts
        details.times = np.full(len(places), np.nan) if times is None else times
        # A plain like may have been a purchase or a loan, so its repeat is just called that.
        kinds, names = lists.kinds or (np.zeros(len(places), np.uint8), ["like"])
        kinds[(term == OWN_TERM) & (kinds == place_of(LIKE))] = len(names)
        lists.kinds = kinds, [*names, "repeat"]
    if words is not None:
        picks = lists.rows.indices.repeat(lists.because.sizes())
        lists.words = words.in_common(sums.sources[1][places], picks, term == WORDS_TERM)
    return details
