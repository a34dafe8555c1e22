"""The items' attributes as queries use them: as numbers or dates, and beside results."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array, marks_at
from alsoliked.errors import OptionError
from alsoliked.likes.attributes import name_key
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.id_codes import places_among
from alsoliked.likes.ids import some_ids
from alsoliked.likes.index import ItemIndex
from alsoliked.likes.titles import placed
from alsoliked.reading.columns.usual_names import is_amount, is_stock, plain
from alsoliked.reading.values.numbers import MISSING, read_numbers
from alsoliked.results.shown_attributes import ShownAttributes
from alsoliked.text import quoted

_AMOUNT = replace(INPUT_FIELDS["quantity"], largest=1e15)
_CURRENCY = "(USD|EUR|GBP|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|JPY|CNY|INR|BRL|MXN|ZAR|kr|zł)"
_UNITS = rf"\p{{Sc}}|%$|^{_CURRENCY} | {_CURRENCY}$"  # As in £2.95, 40% and 15.00 USD.
_MAYBE_THOUSANDS = r"^\D*[1-9]\d{0,2}\.\d{3}\D*$"
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$"


def numbers_in(texts: pa.Array) -> Array:
    """NaN for a text that is no number. Yes and no are 1 and 0."""
    parsed = read_numbers(pc.replace_substring_regex(texts, _UNITS, ""), _AMOUNT, set())
    return np.where(parsed.bad, np.nan, parsed.values)


@dataclass(frozen=True)
class Attribute:
    """One column. Most of its properties have an entry for each distinct text."""

    name: str
    texts: pa.Array
    codes: Array  # For each row of its table, a place among those. The last text is blank.

    @cached_property
    def numbers(self) -> Array:
        return numbers_in(self.texts)

    @cached_property
    def is_gap(self) -> Array:
        """Marks the blank, and what is written for one, such as N/A."""
        gaps = pa.array(MISSING, self.texts.type)
        return pc.is_in(pc.utf8_lower(self.texts), gaps).to_numpy(False)

    def require_numbers(self, option: str) -> tuple[str, ...]:
        """Also refuses a column in which nothing shows whether 1.299 is over a thousand."""
        is_doubtful = pc.match_substring_regex(self.texts, _MAYBE_THOUSANDS).to_numpy(False)
        has_marks = pc.match_substring_regex(self.texts, r"[.,]\d").to_numpy(False)
        are_others = ~np.isnan(self.numbers) & ~is_doubtful
        if is_doubtful.any() and are_others.any() and not has_marks[are_others].any():
            raise OptionError(
                f"In {quoted(self.name)}, {quoted(self.texts[int(is_doubtful.argmax())])} could "
                "have decimals or thousands. Save that column without thousands marks."
            )
        return self.require(self.numbers, "numbers", option)

    def require(self, values: Array, what: str, option: str) -> tuple[str, ...]:
        """Refuse a column of which most texts have no such value, and give a notice of a few."""
        is_word = np.isnan(values) & ~self.is_gap
        rows = np.bincount(self.codes, minlength=len(self.texts))
        if not (words := int(rows[is_word].sum())):
            return ()
        example = quoted(self.texts[int((rows * is_word).argmax())])
        if words > rows[~np.isnan(values)].sum():
            raise OptionError(
                f"{option} needs {what}, and {quoted(self.name)} holds values such as {example}."
            )
        return (f"In {quoted(self.name)}, values such as {example} count as none.",)

    @cached_property
    def typed(self) -> pa.Array:
        """Numbers if all are written plainly, and else the texts. A blank is null."""
        texts = pc.if_else(self.is_gap, None, self.texts)
        if pc.all(pc.match_substring_regex(texts, _PLAIN_NUMBER)).as_py():
            has_decimals = pc.any(pc.match_substring(texts, ".")).as_py()
            return texts.cast(pa.float64() if has_decimals else pa.int64())
        return pc.if_else(pc.equal(self.texts, ""), None, self.texts).cast(pa.string())


@dataclass(frozen=True)
class AttributeTable:
    """A row for each variant, and for each listed item that has none."""

    items: ItemIndex
    _columns: dict[str, Attribute] = field(default_factory=dict)

    @cached_property
    def _stored(self) -> tuple[Array, Array]:
        """For each row that the catalogue stores: its item, and whether it is a variant's."""
        stored = self.items.catalogue.attributes if self.items.catalogue else None
        if stored is None:
            return np.zeros(0, np.int64), np.zeros(0, bool)
        is_variant = pc.not_equal(stored.variants.arrow, "").to_numpy(False)
        return places_among(self.items.values.arrow, stored.items.arrow), is_variant

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        """Each row's item, and its place among the stored rows or -1."""
        item, is_variant = self._stored
        has_variants = marks_at(item[is_variant], len(self.items))
        places = np.flatnonzero((item >= 0) & (is_variant | ~has_variants[item]))
        others = np.flatnonzero(~marks_at(item, len(self.items)))
        return np.append(item[places], others), np.append(places, np.full(len(others), -1))

    @property
    def item(self) -> Array:
        return self._rows[0]

    def first_rows(self, wanted: Array | None = None) -> Array:
        """For each item, the first of its rows that is marked; -1 if it has none."""
        rows = np.arange(len(self.item)) if wanted is None else np.flatnonzero(wanted)
        first = np.full(len(self.items), len(self.item))
        np.minimum.at(first, self.item[rows], rows)
        return np.where(first < len(self.item), first, -1)

    def column(self, given: str, option: str) -> Attribute:
        name = self._name_for(given, option)
        if name not in self._columns:
            self._columns[name] = self._made(name)
        return self._columns[name]

    @cached_property
    def _names(self) -> list[str]:
        catalogue = self.items.catalogue
        names = list(catalogue.attributes.columns) if catalogue and catalogue.attributes else []
        if self._stored[1].any() and "variant" not in map(name_key, names):
            names.append("variant")  # Its id.
        if self._has_categories:
            return ["category", *(name for name in names if name_key(name) != "category")]
        return names

    @property
    def _has_categories(self) -> bool:
        return bool(self.items.catalogue and len(self.items.catalogue.categories.data))

    def _name_for(self, given: str, option: str) -> str:
        for key in (name_key, plain):
            if len(found := [name for name in self._names if key(name) == key(given)]) == 1:
                return found[0]
        problem = f"There is no attribute {quoted(given)} ({option})."
        if not self._names:
            raise OptionError(f"{problem} Attributes are the other columns of a `catalogue`.")
        import difflib

        near = difflib.get_close_matches(given, self._names, 3)
        near += [name for name in self._names if plain(given) and plain(given) in plain(name)]
        near += [name for name in self._names if is_stock(given) and is_stock(name)]
        raise OptionError(
            f"{problem} Try {some_ids(list(dict.fromkeys(near or self._names)), 20)}."
        )

    def _made(self, name: str) -> Attribute:
        catalogue = self.items.catalogue
        assert catalogue is not None
        if name == "category" and self._has_categories:
            texts = placed(catalogue.categories.arrow, catalogue.item, len(self.items))
            places = self.item
        else:
            assert catalogue.attributes is not None
            texts = catalogue.attributes.columns.get(name, catalogue.attributes.variants).arrow
            is_of_variants = is_amount(name) or name_key(name).startswith(("variant", "option"))
            places = self._sources(pc.not_equal(texts, "").to_numpy(False), is_of_variants)
        coded = pc.if_else(pc.equal(texts, ""), None, texts).dictionary_encode()
        blank = len(coded.dictionary)
        codes = np.append(coded.indices.fill_null(blank), blank).astype(np.int32)[places]
        return Attribute(
            name, pa.concat_arrays([coded.dictionary, pa.array([""], texts.type)]), codes
        )

    def _sources(self, is_filled: Array, is_of_variants: bool) -> Array:
        """For each row, the stored row that has its value, or -1.

        A variant with no value takes its parent's. Where a column is filled only in each product's
        first row, as the brand is in a shop's export, all its variants take that value;
        unless the column `is_of_variants`, as a price or the stock is.
        """
        (item, is_variant), (row_item, place) = self._stored, self._rows
        givers = np.flatnonzero(is_filled & (item >= 0))
        is_first = np.zeros(len(item), bool)
        is_first[np.unique(item, return_index=True)[1]] = True
        if is_of_variants or not (is_first | ~is_variant)[givers].all():
            givers = givers[~is_variant[givers]]
        inherited = np.full(len(self.items), -1)
        inherited[item[givers]] = givers
        return np.where(np.append(is_filled, False)[place], place, inherited[row_item])

    def shown(self, names: Iterable[str], rows: Array) -> ShownAttributes:
        """`rows` has the one to show for each item."""
        columns = (self.column(name, "`attributes`") for name in names)
        return ShownAttributes({each.name: (each.typed, each.codes[rows]) for each in columns})
