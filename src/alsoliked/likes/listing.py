"""The rows of a catalogue as they were read, before a ledger takes them in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.likes.id_codes import as_text
from alsoliked.likes.variants import Variants


@dataclass(frozen=True)
class Listing:
    """Texts are empty where unknown. Several values in one are joined by "|"."""

    items: pa.Array
    variant_ids: pa.Array  # As text, where a row is of one of its item's variants.
    has_parent: Array  # Marks the rows whose item is from the `parent_column`.
    titles: pa.Array
    categories: pa.Array
    descriptions: pa.Array  # What the `text_columns` say.
    attributes: Mapping[str, pa.Array]  # Null in the rows of a table that lacks that column.
    variants: Variants | None
    columns: Mapping[str, str | int]  # Those of the "item" and any "parent".
    notes: tuple[str, ...]
    is_named_as_events: bool  # Whether its column of ids has the same name as the events' one.

    def keep(self, wanted: Array) -> Listing:
        if wanted.all():
            return self
        names = "items", "variant_ids", "titles", "categories", "descriptions"
        return replace(
            self,
            has_parent=self.has_parent[wanted],
            attributes={name: each.filter(wanted) for name, each in self.attributes.items()},
            **{name: getattr(self, name).filter(wanted) for name in names},
        )

    def by_parent(self, variants: Variants, ignore_case: bool) -> Listing:
        """With the parent in each row that names a variant alone, as a stock list does."""
        import pyarrow.compute as pc

        coded = self.items.dictionary_encode()
        codes = np.asarray(coded.indices)
        ids, codes = variants.as_parents(coded.dictionary, codes, self.has_parent, ignore_case)
        items, listed = ids.take(pa.array(codes, mask=codes < 0)), as_text(self.items)
        variant_ids = pc.if_else(pc.equal(as_text(items), listed), self.variant_ids, listed)
        return replace(self, items=items, variant_ids=variant_ids).keep(codes >= 0)
