"""Finding what the caller means: by id, by title, or nearly."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from alsoliked.arrays import NO_MARKS, Array, marks_at
from alsoliked.errors import DataError, UnknownIdError
from alsoliked.likes.ids import id_text, shown_id, some_ids, without_point
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.likes.spellings import key_of
from alsoliked.text import printable

_MOST_COMPARED = 2000


class Lookup:
    """Looks into an index. No message of its names one of the `withheld` ids."""

    def __init__(
        self, index: Index, withheld: Collection[str] = (), ignored: Collection[str] = ()
    ) -> None:
        self.index, self._ignored = index, ignored
        self.withheld = (
            marks_at(index.find_all(list(withheld)), len(index)) if withheld else NO_MARKS
        )

    def find(self, given: object) -> int:
        """The index of an id or of an exact, unique title; -1 if there is none."""
        index = self.index
        if (found := index.find(given)) >= 0:
            return found
        matches = index.titled(given)
        # A catalogue may repeat a title for items that nobody has liked.
        matches = [each for each in matches if each < index.active] or matches
        matches = self._not_withheld(np.array(matches, np.int64)).tolist() or matches[:1]
        if len(matches) > 1:
            ids = some_ids([index.values.at(each) for each in matches])
            raise UnknownIdError(
                f"{len(matches)} items are called {shown_id(given)}. Give an id: {ids}."
            )
        return matches[0] if matches else -1

    def is_ignored(self, given: object) -> bool:
        """Whether the setting `ignore` is why the index lacks an id."""
        index = self.index
        if not (self._ignored and isinstance(index, ItemIndex)) or index.find(given) >= 0:
            return False
        wanted, *ignored = (
            key_of(without_point(index.counted_as(each)), index.ignore_case)
            for each in (given, *self._ignored)
        )
        return wanted in ignored

    def require(self, given: object) -> int:
        found = self.find(given)
        if found < 0:
            raise UnknownIdError(self.unknown(given))
        return found

    def unknown(self, given: object) -> str:
        """That there is no such id, with any that are like it."""
        if self.is_ignored(given):
            return f"The setting `ignore` keeps {shown_id(given)} out of this model."
        near = [self._label(each) for each in self._near(id_text(given)[:100])]
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        return f"There is no {self.index.kind} {shown_id(given)}.{hint}"

    def _not_withheld(self, found: Array) -> Array:
        return found[~self.withheld[found]] if len(self.withheld) else found

    def _label(self, place: int) -> str:
        name, title = shown_id(self.index.values.at(place)), self.index.title_at(place)
        return f"{name} ({printable(title)})" if title else name

    def _near(self, text: str) -> list[int]:
        import difflib

        index = self.index
        found = self._not_withheld(index.search(text))[:3].tolist() if text else []
        if found or not text:
            return found
        # A slip in one half of the text leaves the other half whole.
        halves = text[: (len(text) + 1) // 2], text[len(text) // 2 :]
        likely = [self._not_withheld(index.search(half))[: _MOST_COMPARED // 4] for half in halves]
        likely.append(self._not_withheld(np.arange(min(len(index), _MOST_COMPARED // 2))))
        names = {
            str(column.at(place)).lower()[: len(text) + 8]: place
            for column in index.text_columns
            for place in np.unique(np.concatenate(likely))[::-1].tolist()
        }
        close = difflib.get_close_matches(text.lower(), names, 3, 0.65)
        return list(dict.fromkeys(names[name] for name in close))


def refuse_title(items: Index, given: object) -> None:
    """For an unknown item that is to be written or erased, where a wrong guess would last."""
    if matches := items.titled(given):
        ids = some_ids([items.values.at(each) for each in matches])
        raise DataError(
            f"There is no item {shown_id(given)}, but that is the title of {ids}. Give the id. If "
            "this is a new item, add it to the model with update first."
        )
