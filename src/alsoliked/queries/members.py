"""Finding words among texts that may each hold several, such as "Drama|Comedy"."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import numbers

_MOST_COMPARED = 2000


@dataclass(frozen=True)
class Members:
    marks: Array  # On the texts that hold any of the wanted.
    unknown: list[str]  # The wanted that no text holds.
    known: list[str]  # All that the texts hold.

    @property
    def near(self) -> list[str]:
        """Those that are spelled much like the first unknown one."""
        import difflib

        return difflib.get_close_matches(self.unknown[0], self.known[:_MOST_COMPARED], 5, 0.5)


def members(texts: pa.Array, wanted: list[str]) -> Members:
    """Case does not matter."""
    import pyarrow.compute as pc

    lists = pc.split_pattern(texts, "|")
    coded = pc.utf8_trim_whitespace(pc.list_flatten(lists)).dictionary_encode()
    known = coded.dictionary.to_pylist()
    folded = [each.casefold() for each in known]
    by_folded = {each.casefold(): each for each in wanted}
    is_wanted = np.array([bool(each) and each in by_folded for each in folded], bool)
    owners = numbers(pc.list_parent_indices(lists), np.int64)
    marks = np.zeros(len(texts), bool)
    marks[owners[is_wanted[numbers(coded.indices, np.int64)]]] = True
    unknown = by_folded.keys() - folded
    return Members(
        marks,
        [name for key, name in by_folded.items() if key in unknown],
        list(filter(None, known)),
    )
