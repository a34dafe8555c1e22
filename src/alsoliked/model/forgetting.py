"""Erasing users and items by their ids."""

from __future__ import annotations

import time
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from alsoliked.arrays import Array, marks_at
from alsoliked.errors import UnknownIdError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Events
from alsoliked.likes.ids import Ids, id_text, without_point
from alsoliked.model import editing, lookup
from alsoliked.model.fitted import Fitted, Side
from alsoliked.model.fitting import Dataset
from alsoliked.model.rules import as_list
from alsoliked.store.sidecars import Sidecars

_MOST_HINTS = 5


def forget(
    fitted: Fitted, given: dict[str, Any], shared: str | None, sidecars: Sidecars
) -> tuple[Fitted, list[str]]:
    """The model without the given ids of each kind, and notices of those that it never had.

    These are recorded all the same, since an export that is yet to come may have them.
    """
    ids = {
        kind: list(dict.fromkeys(map(id_text, as_list(() if each is None else each))))
        for kind, each in given.items()
    }
    summary = replace(fitted.summary.sharing(shared), samples={})
    erasures = sidecars.of_model(summary).erasures() | fitted.erasures
    notices, known = [], 0
    for side in (fitted.users, fitted.items):
        unknown = _unknown(fitted, side, ids[side.kind], erasures, sidecars)
        known += len(ids[side.kind]) - len(unknown)
        if len(unknown) > _MOST_HINTS:
            notices.append(f"There are no {side.kind}s {lookup.some(unknown, 20)}.")
        else:
            notices += [lookup.unknown(fitted, side, each) for each in unknown]
    if notices and not known and not summary.shared_records:
        raise UnknownIdError(
            f"{' '.join(notices)} Nothing was erased. To bar an id from later data, "
            "pass `erasures`."
        )
    dataset = _without(fitted, editing.purged_dataset(editing.dataset_of(fitted), erasures), ids)
    Sidecars().of_model(summary).record(dataset.erasures)
    return editing.refit(fitted, replace(dataset, summary=summary)), notices


def _unknown(
    fitted: Fitted, side: Side, ids: list[str], erasures: Erasures, sidecars: Sidecars
) -> list[str]:
    """The ids that are not in the model, its logs or its erasures. A title is refused."""
    strangers = [ids[place] for place in np.flatnonzero(side.ids.find_all(ids) < 0)]
    never_erased = np.isnan(erasures.times_however_spelled(side.kind, strangers))
    unknown = sidecars.never_logged(side.kind, list(compress(strangers, never_erased)))
    if side.kind == "item":
        for each in unknown:
            lookup.refuse_title(fitted, each)
    return unknown


def _without(fitted: Fitted, dataset: Dataset, ids: dict[str, list[str]]) -> Dataset:
    events, erasures, marked = dataset.ledger.events, dataset.erasures, {}
    for side in (fitted.users, fitted.items):
        found = side.ids.find_all(ids[side.kind])
        marked[side.kind] = marks_at(found, len(side.ids))
        names = (erased_name(side.ids, each) for each in ids[side.kind])
        times = erasure_times(events, side.kind, found).tolist()
        erasures = erasures.adding(side.kind, dict(zip(names, times, strict=True)))
    rows = marked["user"][events.user] | marked["item"][events.item]
    return replace(dataset, ledger=dataset.ledger.without(rows, marked["item"]), erasures=erasures)


def erased_name(ids: Ids, given: str) -> str:
    """The spelling that an erasure is recorded under: 7 for 7.0, unless the model has both."""
    index, bare = ids.find(given), without_point(given)
    return bare if ids.find(bare) in (index, -1) else given


def erasure_times(events: Events, kind: str, indices: Array) -> Array:
    """Now or, for a user or item with rows dated later than now, the time of the last."""
    # The last place is for an unknown id, whose index is -1.
    newest = np.full(len(events.users if kind == "user" else events.items) + 1, time.time())
    for times in (events.time, events.values.get("rated_at")):
        if times is not None:
            ahead = times > newest[-1]
            np.maximum.at(newest, getattr(events, kind)[ahead], times[ahead])
    return newest[indices]
