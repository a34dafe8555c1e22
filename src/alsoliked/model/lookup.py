"""Finding what the caller means: by id, by title, or nearly."""

from __future__ import annotations

from typing import Any

import numpy as np

from alsoliked.arrays import Array
from alsoliked.errors import DataError, UnknownIdError
from alsoliked.likes.ids import Column, id_text
from alsoliked.model.fitted import Fitted, Side
from alsoliked.text import printable

_MOST_COMPARED = 2000


def shown(given: object) -> str:
    return repr(printable(id_text(given)[:100]))


def some(names: list[Any], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more


def titled(fitted: Fitted, given: object) -> list[int]:
    """The items with exactly this title."""
    titles, wanted = fitted.likes.titles, id_text(given).encode(errors="replace")
    if titles is None or titles.offsets is None or not wanted:
        return []
    if "title sizes" not in fitted.kept:
        sizes = np.diff(titles.offsets).astype(np.uint16)
        order = np.argsort(sizes, kind="stable")
        fitted.kept["title sizes"] = order, sizes[order].astype(np.int64)
    order, sizes = fitted.kept["title sizes"]
    found = order[slice(*np.searchsorted(sizes, [len(wanted), len(wanted) + 1]))]
    for place in range(len(wanted)):
        if len(found) < 20:
            break
        found = found[titles.data[titles.offsets[found] + place] == wanted[place]]
    return [index for index in found.tolist() if titles.at(index).encode() == wanted]


def find(fitted: Fitted, side: Side, given: object) -> int:
    """The index of an id or of an item's exact, unique title; -1 if there is none."""
    index = side.ids.find(given)
    if index >= 0 or side.kind == "user":
        return index
    matches = titled(fitted, given)
    # A catalogue may repeat a title for items that nobody has liked.
    matches = [each for each in matches if each < fitted.likes.active[1]] or matches
    matches = _nameable(fitted, side, np.array(matches, np.int64)).tolist() or matches[:1]
    if len(matches) > 1:
        ids = some([side.ids.values.at(each) for each in matches])
        raise UnknownIdError(f"{len(matches)} items are called {shown(given)}. Give an id: {ids}.")
    return matches[0] if matches else -1


def require(fitted: Fitted, side: Side, given: object) -> int:
    index = find(fitted, side, given)
    if index < 0:
        raise UnknownIdError(unknown(fitted, side, given))
    return index


def unknown(fitted: Fitted, side: Side, given: object) -> str:
    """That there is no such id, with any that are like it."""
    near = [_label(fitted, side, each) for each in _near(fitted, side, id_text(given)[:100])]
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return f"There is no {side.kind} {shown(given)}.{hint}"


def refuse_title(fitted: Fitted, given: object) -> None:
    """For an unknown item that is to be written or erased, where a wrong guess would last."""
    if matches := titled(fitted, given):
        ids = some([fitted.likes.items.values.at(each) for each in matches])
        raise DataError(
            f"There is no item {shown(given)}, but that is the title of {ids}. Give the id. If "
            "this is a new item, add it to the model with update first."
        )


def _nameable(fitted: Fitted, side: Side, found: Array) -> Array:
    withheld = fitted.withheld.get(side.kind)
    return found if withheld is None else found[~withheld[found]]


def _label(fitted: Fitted, side: Side, index: int) -> str:
    titles = fitted.likes.titles if side.kind == "item" else None
    title = f" ({printable(titles.at(index))})" if titles and titles.at(index) else ""
    return shown(side.ids.values.at(index)) + title


def _columns(fitted: Fitted, side: Side) -> list[Column]:
    titles = fitted.likes.titles if side.kind == "item" else None
    return [side.ids.values, *([titles] if titles else [])]


def search(fitted: Fitted, side: Side, text: str) -> Array:
    """Those whose id or title holds every word of the text, in any case; most liked first."""
    import pyarrow.compute as pc

    if ("search", side.kind) not in fitted.kept:
        texts = [column.arrow.cast("large_string") for column in _columns(fitted, side)]
        fitted.kept["search", side.kind] = _folded(
            pc.binary_join_element_wise(*texts, pc.cast(" ", "large_string"))
        )
    texts, found = fitted.kept["search", side.kind], np.arange(len(side.ids))
    words = _folded(pc.cast(text.encode(errors="replace").decode(), "large_string")).as_py().split()
    for word in sorted(set(words), key=len, reverse=True)[:10]:
        matches = pc.match_substring(texts, word)
        texts, found = texts.filter(matches), found[matches.to_numpy(False)]
    return _nameable(fitted, side, found)


def _folded(texts: Any) -> Any:
    import pyarrow.compute as pc

    return pc.replace_substring_regex(
        pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), r"\p{Mn}", ""
    )


def _near(fitted: Fitted, side: Side, text: str) -> list[int]:
    import difflib

    found = search(fitted, side, text)[:3].tolist() if text else []
    if found or not text:
        return found
    # A slip in one half of the text leaves the other half whole.
    halves = text[: (len(text) + 1) // 2], text[len(text) // 2 :]
    likely = [search(fitted, side, half)[: _MOST_COMPARED // 4] for half in halves]
    likely.append(_nameable(fitted, side, np.arange(min(len(side.ids), _MOST_COMPARED // 2))))
    names = {
        str(column.at(index)).lower()[: len(text) + 8]: index
        for column in _columns(fitted, side)
        for index in np.unique(np.concatenate(likely))[::-1].tolist()
    }
    close = difflib.get_close_matches(text.lower(), names, 3, 0.65)
    return list(dict.fromkeys(names[name] for name in close))
