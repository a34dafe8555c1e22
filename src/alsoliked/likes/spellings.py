"""Ids with several spellings: e-mail addresses, and any id under `ignore_case`."""

from __future__ import annotations

import re
import unicodedata

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array
from alsoliked.buffers import bytes_of, cuts_and_data
from alsoliked.likes.id_codes import as_text, places_among, recurring

_ADDRESS = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"
_MANY = 200_000
_STOPS = ".\u3002"


def is_address(text: str) -> bool:
    return "@" in text and bool(re.match(_ADDRESS, text, re.ASCII))


def folded(text: str) -> str:
    """Without its case, width and trailing stops. Erasures hold hashes of this."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(_STOPS) or text


def key_of(text: str, ignore_case: bool) -> str:
    """What all the spellings of an id have in common."""
    if ignore_case:
        return folded(text)
    return text.lower() if is_address(text) else text


def keys_of(ids: pa.Array, ignore_case: bool) -> pa.Array:
    """`key_of` for each id, in Arrow where the id is ASCII."""
    import pyarrow.compute as pc

    if pa.types.is_integer(ids.type) or not (ignore_case or ord("@") in bytes_of(ids)):
        return ids
    keys = pc.ascii_lower(ids)
    if ignore_case and ord(".") in bytes_of(ids):
        bare = pc.ascii_rtrim(keys, ".")
        keys = pc.if_else(pc.equal(bare, ""), keys, bare)
    if not ignore_case and not keys.equals(ids):
        keys = pc.if_else(pc.match_substring_regex(ids, _ADDRESS), keys, ids)
    if bytes_of(ids).max(initial=0) < 128:
        return keys
    others = pc.invert(pc.string_is_ascii(ids))
    their_keys = [key_of(each, ignore_case) for each in ids.filter(others).to_pylist()]
    return pc.replace_with_mask(keys, others, pa.array(their_keys, ids.type))


def places_however_spelled(known: pa.Array, ids: pa.Array, ignore_case: bool) -> Array:
    """For each id, the place of a known one that is the same but for its spelling, or -1."""
    return places_among(*(keys_of(as_text(each), ignore_case) for each in (known, ids)))


def respelled(
    ids: pa.Array, codes: Array, known: pa.Array | None, ignore_case: bool
) -> tuple[pa.Array, Array]:
    """With one spelling for each id: the `known` one, or else the commonest among the codes.

    A new e-mail address is kept in lower case.
    """
    import pyarrow.compute as pc

    keys = keys_of(ids, ignore_case)
    if keys is ids:
        return ids, codes
    spelled, (firsts, laters) = keys_of(ids, False) if ignore_case else keys, _equal_pairs(keys)
    if ignore_case and len(laters):
        group, uses = np.arange(len(ids)), np.bincount(codes, minlength=len(ids))
        group[laters] = firsts
        order = np.lexsort((np.asarray(pc.rank(ids)), -uses, group))
        spelled = spelled.take(order[np.searchsorted(group[order], group)])
    if known is not None and known.type == ids.type:
        places = pc.coalesce(
            pc.index_in(ids, known), pc.index_in(keys, keys_of(known, ignore_case))
        )
        spelled = pc.coalesce(known.take(places), spelled)
    if not len(laters):
        return spelled, codes
    coded = spelled.dictionary_encode()
    return coded.dictionary, np.asarray(coded.indices).astype(INDEX)[codes]


def near_twins(ids: pa.Array) -> list[tuple[str, str]]:
    """Pairs of distinct ids that `ignore_case` would make one."""
    if pa.types.is_integer(ids.type) or not _may_have_twins(bytes_of(ids)):
        return []
    firsts, laters = (ids.take(each).to_pylist() for each in _equal_pairs(keys_of(ids, True)))
    return list(zip(firsts, laters, strict=True))


def _equal_pairs(keys: pa.Array) -> tuple[Array, Array]:
    """For each key that came before: the place where it first did, and its own."""
    places = np.arange(len(keys))
    if len(keys) > _MANY:  # Sorting their hashes rules out nearly all, and is quicker.
        from alsoliked.kernels.texts import hash_texts

        hashes = np.empty(len(keys), np.uint64)
        hash_texts(cuts_and_data(keys), hashes)
        places = np.flatnonzero(recurring(hashes))
    group = np.asarray(keys.take(places).dictionary_encode().indices)
    # Groups are numbered as they first occur, so a later member is no higher than all before it.
    is_later = np.diff(np.maximum.accumulate(group), prepend=-1) == 0
    return places[~is_later][group[is_later]], places[is_later]


def _may_have_twins(data: Array) -> bool:
    """A look at all the bytes at once, which spares most columns the hashing."""
    if data.max(initial=0) >= 128 or ord(".") in data:
        return True
    return data.max(initial=0) >= ord("a") and bool((data - np.uint8(ord("A")) < 26).any())
