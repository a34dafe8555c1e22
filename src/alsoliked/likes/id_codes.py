"""Ids as Arrow arrays, with a code for each: uniting two lists of them."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.buffers import arrow, bytes_of


def united_ids(known: pa.Array, more: pa.Array) -> tuple[pa.Array, Array]:
    """`united` for ids, where a new 7.0 is a known 7, and a new 7 is a known 7.0."""
    import pyarrow.compute as pc

    ids, places = united(known, more)
    if pa.types.is_integer(ids.type) or len(ids) == len(known):
        return ids, places
    fresh = ids[len(known) :]
    bare = without_points(fresh)
    pointed = pc.replace_substring_regex(fresh, r"^(-?[0-9]+)$", r"\1.0")
    other = pc.if_else(pc.equal(bare, fresh), pointed, bare)
    if other.equals(fresh):
        return ids, places
    twin = united_with_repeats(ids[: len(known)], other)[1]
    respelled = pa.concat_arrays([ids[: len(known)], pc.if_else(twin < len(known), other, fresh)])
    return united_with_repeats(known, respelled.take(places))


def united_with_repeats(known: pa.Array, more: pa.Array) -> tuple[pa.Array, Array]:
    coded = more.dictionary_encode()
    ids, places = united(known, coded.dictionary)
    return ids, places[np.asarray(coded.indices)]


def united(known: pa.Array, more: pa.Array) -> tuple[pa.Array, Array]:
    """`known` and then what is new in `more`, which is distinct; and where each of those is."""
    import pyarrow.compute as pc

    known, more = (
        each.cast(pa.int64()) if each.type == pa.int32() else each for each in (known, more)
    )
    if known.type != more.type:
        integers = pa.types.is_integer(known.type) and are_integers(more).all()
        kind = known.type if integers else pa.large_string()
        known, more = known.cast(kind), more.cast(kind)
    # Hash the newcomers, which are usually the fewer.
    hits = np.asarray(pc.index_in(known, more).fill_null(-1))
    places = np.full(len(more), -1)
    places[hits[hits >= 0]] = np.flatnonzero(hits >= 0)
    fresh = places < 0
    places[fresh] = len(known) + np.arange(fresh.sum())
    return pa.concat_arrays([known, more.filter(fresh)]), places.astype(INDEX)


def places_among(known: pa.Array, ids: pa.Array) -> Array:
    """For each id, the place of its first equal among the known ones, or -1. 7.0 equals 7."""
    import pyarrow.compute as pc

    known, ids = as_text(known), as_text(ids)
    places = pc.index_in(ids, known)
    if places.null_count and any(ord(".") in bytes_of(each) for each in (known, ids)):
        places = pc.coalesce(places, pc.index_in(without_points(ids), without_points(known)))
    return np.array(places.fill_null(-1), np.int64)


def without_points(ids: pa.Array) -> pa.Array:
    """7 for 7.0, in a column of text."""
    import pyarrow.compute as pc

    return pc.replace_substring_regex(ids, r"^(-?[0-9]+)\.0+$", r"\1")


def as_text(ids: pa.Array) -> pa.Array:
    return ids.cast(pa.large_string())


def texts_at(texts: pa.Array, places: Array) -> pa.Array:
    """Blank where the place is -1."""
    return texts.take(pa.array(places, mask=places < 0)).fill_null("")


def bare_twins(ids: pa.Array) -> Array:
    """For each id its own place or, for 7.0 where 7 is there too, the place of 7."""
    import pyarrow.compute as pc

    places = np.arange(len(ids))
    if not pa.types.is_integer(ids.type):
        pointed = np.flatnonzero(pc.ends_with(ids, ".0").to_numpy(False))
        bare = pc.utf8_slice_codeunits(ids.take(pointed), 0, -2)
        twin = united(ids, bare)[1] if len(bare) else pointed
        found = (twin < len(ids)) & pc.ascii_is_decimal(bare).to_numpy(False)
        places[pointed[found]] = twin[found]
    return places


def are_integers(ids: pa.Array) -> Array:
    """Which text ids are the spelling of an integer id."""
    import pyarrow.compute as pc

    return pc.match_substring_regex(ids, r"^(0|-?[1-9][0-9]{0,17})$").to_numpy(False)


def recurring(hashes: Array) -> Array:
    """Marks the values that occur more than once."""
    ordered = np.sort(hashes)
    return among(hashes, ordered[1:][ordered[1:] == ordered[:-1]])


def among(hashes: Array, others: Array) -> Array:
    """`np.isin` by hashing, which on millions of rows is many times quicker than its sort."""
    import pyarrow.compute as pc

    return pc.is_in(arrow(hashes), arrow(others)).to_numpy(False)
