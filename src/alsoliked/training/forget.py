"""Erasing users and items by their ids."""

from __future__ import annotations

import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array, marks_at
from alsoliked.errors import Notice, UnknownIdError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Events
from alsoliked.likes.id_codes import as_text, places_among
from alsoliked.likes.ids import Ids, as_list, id_text, some_ids, without_point
from alsoliked.likes.index import Index
from alsoliked.likes.spellings import is_address, keys_of
from alsoliked.options.reading import FilePath
from alsoliked.queries.lookup import Lookup, refuse_title
from alsoliked.snapshot import Snapshot
from alsoliked.store.sidecars import Sidecars, checked_record
from alsoliked.training.fit import Dataset
from alsoliked.training.update import dataset_of, purged_dataset, refit

_MOST_HINTS = 5


def without_ids(
    snapshot: Snapshot, given: Mapping[str, Any], record: FilePath | None, sidecars: Sidecars
) -> Snapshot:
    """Without the given ids of each kind, "user" and "item". `record` is the option `erasures`.

    Ids that it never had get a warning. They are recorded all the same, since an export that is
    yet to come may have them.
    """
    shared = checked_record(record)
    ids = {
        kind: list(dict.fromkeys(map(id_text, as_list(() if each is None else each))))
        for kind, each in given.items()
    }
    ids["item"] = list(dict.fromkeys(map(snapshot.likes.items.counted_as, ids["item"])))
    summary = replace(snapshot.summary.with_shared_records(shared), samples={})
    erasures = sidecars.of_model(summary).erasures() | snapshot.erasures
    notices, known = [], 0
    for index in (snapshot.likes.users, snapshot.likes.items):
        unknown = _unknown(index, ids[index.kind], erasures, sidecars)
        known += len(ids[index.kind]) - len(unknown)
        if len(unknown) > _MOST_HINTS:
            notices.append(f"There are no {index.kind}s {some_ids(unknown, 20)}.")
        else:
            notices += [Lookup(index).unknown(each) for each in unknown]
    if notices and not known and not summary.shared_records:
        raise UnknownIdError(
            f"{' '.join(notices)} Nothing was erased. To bar an id from later data, "
            "pass `erasures`."
        )
    dataset = _without(snapshot, purged_dataset(dataset_of(snapshot), erasures), ids)
    Sidecars().of_model(summary).record(dataset.erasures)
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=4)  # At the call of `Model.forget`.
    return refit(snapshot, replace(dataset, summary=summary))


def _unknown(index: Index, ids: list[str], erasures: Erasures, sidecars: Sidecars) -> list[str]:
    """The ids that are not in the model, its logs or its erasures. A title is refused."""
    strangers = [ids[place] for place in np.flatnonzero(index.find_all(ids) < 0)]
    never_erased = np.isnan(erasures.times_however_spelled(index.kind, strangers))
    unknown = sidecars.never_logged(
        index.kind, list(compress(strangers, never_erased)), index.ignore_case
    )
    for each in unknown:
        refuse_title(index, each)
    return unknown


def _without(snapshot: Snapshot, dataset: Dataset, ids: dict[str, list[str]]) -> Dataset:
    events, erasures, marked = dataset.ledger.events, dataset.erasures, {}
    for index in (snapshot.likes.users, snapshot.likes.items):
        found = index.find_all(ids[index.kind])
        marked[index.kind] = marks_at(found, len(index))
        if addresses := [each.lower() for each in ids[index.kind] if is_address(each)]:
            # A model of format 1 may have one address in several cases.
            keys = keys_of(index.values.arrow, ignore_case=False).cast(pa.large_string())
            marked[index.kind] |= pc.is_in(keys, pa.array(addresses)).to_numpy(False)
        names = (erased_name(index, each) for each in ids[index.kind])
        times = erasure_times(events, index.kind, found).tolist()
        erasures = erasures.adding(
            index.kind, dict(zip(names, times, strict=True)), index.ignore_case
        )
    rows = marked["user"][events.user] | marked["item"][events.item]
    ledger = dataset.ledger.without(rows, marked["item"])
    return _without_variants(replace(dataset, ledger=ledger, erasures=erasures), marked["item"])


def _without_variants(dataset: Dataset, items: Array) -> Dataset:
    """The marked items' variants are erased too, or an old export would bring those back."""
    ledger, variants = dataset.ledger, dataset.ledger.variants
    if variants is None or not items.any():
        return dataset
    ids = ledger.events.items
    parents = ids.filter(items)
    parent = places_among(parents, variants.parents.arrow)
    times = dataset.erasures.times_however_spelled("item", as_text(parents).to_pylist())
    own = np.flatnonzero((parent >= 0) & (places_among(ids, variants.ids.arrow) < 0))
    erased = {variants.ids.at(place): float(times[parent[place]]) for place in own.tolist()}
    erasures = dataset.erasures.adding("item", erased, dataset.summary.ignore_case)
    ledger = replace(ledger, variants=variants.keep(parent < 0))
    return replace(dataset, ledger=ledger, erasures=erasures)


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
