"""One list as records, with ids and titles in place of its indices."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, repeat
from math import isnan
from typing import Any

from alsoliked.kernels.formula import ORIGINS, OWN_TERM, WORDS_TERM
from alsoliked.likes.index import Index
from alsoliked.results.lists import Details, Lists
from alsoliked.results.records import (
    AudienceMember,
    LikedItem,
    LikeMindedUser,
    OwnHistory,
    Recommendation,
    SharedWords,
    SimilarInWords,
    SimilarItem,
    SimilarUser,
)
from alsoliked.results.wording import date_of
from alsoliked.similarity.word_lists import WordLists

# A named tuple's own constructor is written in Python, and would double the time of a query.
_new = tuple.__new__
_NO_TITLES, _NO_REASONS, _RECOMMENDATION = repeat(None), repeat(()), repeat(Recommendation)
_PLAIN_LIKES = repeat("like")


def recommendations(lists: Lists, users: Index, items: Index) -> list[Recommendation]:
    """Built column by column with `map`, which spares a Python loop its cost for each field."""
    indices, scores = lists.rows.indices.tolist(), lists.scores.tolist()
    sources: Iterable[str] = repeat(lists.source)
    rests = scores if lists.rest is None else lists.rest.tolist()
    if indices and isnan(scores[-1]):
        first_filler = bisect_left(scores, True, key=isnan)
        scores[first_filler:] = rests[first_filler:] = [None] * (len(indices) - first_filler)
        sources = chain(repeat(lists.source, first_filler), repeat("popular"))
    if lists.origins is not None:
        sources = map(ORIGINS.__getitem__, lists.origins.tolist())
    reasons: Iterable[tuple[Any, ...]] = _NO_REASONS
    if lists.because is not None:
        reasons = _reasons(lists, users if lists.source == "users" else items)
    titles = _NO_TITLES if items.titles is None else map(items.title_at, indices)
    columns = zip(map(items.values.at, indices), titles, scores, sources, reasons, rests)  # noqa: B905
    return list(map(_new, _RECOMMENDATION, columns))


def audience(lists: Lists, users: Index, items: Index) -> list[AudienceMember]:
    scores = lists.scores.tolist()
    reasons = _NO_REASONS if lists.because is None else _reasons(lists, items)
    rests = scores if lists.rest is None else lists.rest.tolist()
    return list(
        map(
            AudienceMember,
            map(users.values.at, lists.rows.indices.tolist()),
            scores,
            reasons,
            rests,
        )
    )


def _reasons(lists: Lists, index: Index) -> list[tuple[Any, ...]]:
    because = lists.because
    assert because is not None and because.value is not None
    record = LikeMindedUser if index.kind == "user" else LikedItem
    indices, parts = because.indices.tolist(), because.value.tolist()
    names = {each: (index.values.at(each), index.title_at(each)) for each in set(indices)}
    kinds: Iterable[str] = _PLAIN_LIKES
    if lists.kinds is not None:
        kinds = [lists.kinds[1][place] for place in lists.kinds[0].tolist()]
    rows = zip(indices, parts, kinds)  # noqa: B905
    made = [_new(record, (*names[each], part, kind)) for each, part, kind in rows]
    if lists.details is not None:
        _add_details(made, lists.details)
    reasons = tuple(made)
    return [reasons[first:last] for first, last in pairwise(because.start.tolist())]


def _add_details(reasons: list[Any], details: Details) -> None:
    """Turn those that are of words, or of the user's own history, into records of that kind."""
    terms = details.terms.tolist()
    if details.words is not None and WORDS_TERM in terms:
        for place, shared in _filled_rows(details.words):
            reasons[place] = _new(SharedWords, (*reasons[place], shared))
    if details.counts is not None and details.times is not None and OWN_TERM in terms:
        counts, times = details.counts.tolist(), details.times.tolist()
        for place, term in enumerate(terms):
            if term == OWN_TERM:
                own = *reasons[place], counts[place], date_of(times[place])
                reasons[place] = _new(OwnHistory, own)


def _filled_rows(words: WordLists) -> list[tuple[int, tuple[str, ...]]]:
    """The place and the words of each row that has any."""
    texts = tuple(map(words.vocabulary.at, words.rows.indices.tolist()))
    cuts = enumerate(pairwise(words.rows.start.tolist()))
    return [(place, texts[first:last]) for place, (first, last) in cuts if first < last]


def with_words(records: list[Any], words: WordLists) -> list[Any]:
    """Similar items, of which those that have words in common are alike in those alone."""
    for place, shared in _filled_rows(words):
        item, title, score, *_ = records[place]
        records[place] = SimilarInWords(item, title, score, "text", None, None, shared)
    return records


def neighbours(
    index: Index,
    start: Sequence[int],
    size: int,
    others: list[int],
    scores: Iterable[float],
    shared: list[int],
) -> list[Any]:
    """Those that are like an item or user with `size` likes. Each one's likes begin at `start`."""
    kind, source = (SimilarUser, "users") if index.kind == "user" else (SimilarItem, "items")
    id_at, title_at = index.values.at, index.title_at
    records = []
    for other, score, common in zip(others, scores, shared):  # noqa: B905
        if isnan(score):
            record: Any = (id_at(other), title_at(other), None, "popular", None, None)
        else:
            union = size + start[other + 1] - start[other] - common
            record = (id_at(other), title_at(other), score, source, common, union)
        records.append(_new(kind, record))
    return records
