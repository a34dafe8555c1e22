"""Each item's words, weighted by TF-IDF. They may be in any script."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Rows, changes, run_sizes, starts
from alsoliked.buffers import arrow, from_list, numbers
from alsoliked.likes.ids import Column
from alsoliked.likes.index import ItemIndex
from alsoliked.likes.titles import first_filled, placed

_HAN = r"\u3400-\u9fff\U00020000-\U0003134f"
# Scripts that run their words together: Thai, Lao, Burmese, Khmer, kana, Hangul and Han.
_UNSPACED = rf"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7af{_HAN}"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^ {_UNSPACED}]+)")
_IDEOGRAPH = re.compile(f"[{_HAN}]")
# Accents, apostrophes, and marks that only choose how a sign is drawn.
_PASSED_OVER = re.compile(r"[\u0300-\u036f'\u2019\ufe00-\ufe0f\u20e3]")
_STROKED = str.maketrans("łøđ", "lod")


@dataclass(frozen=True)
class WordLists:
    vocabulary: Column  # From the commonest word down.
    rows: Rows  # Places in that. An item's words ascend, and have their weights.


def word_lists(items: ItemIndex) -> WordLists:
    uses, vocabulary = _uses(_texts(items))
    words = max(len(vocabulary), 1)
    pairs = np.sort(uses.owners().astype(np.int64) * words + uses.indices)
    first = changes(pairs)
    item, word = np.divmod(pairs[first], words)
    holders = np.bincount(word, minlength=len(vocabulary))
    # Squared, so that a brand or a product line outweighs the broad categories around it.
    rarity = np.log1p(len(items) / holders[word]) ** 2
    weights = (1 + np.log(run_sizes(first, len(pairs)))) * rarity

    commonest_first = np.argsort(-holders, kind="stable")
    word = np.argsort(commonest_first)[word]
    order, start = np.argsort(item * words + word), starts(np.bincount(item, minlength=len(items)))
    by_item = Rows(start, word[order].astype(INDEX), weights[order])
    return WordLists(Column.of(vocabulary.take(arrow(commonest_first))), by_item)


def _texts(items: ItemIndex) -> pa.Array:
    """What the `text_columns` say of each item or, where they are silent, its title and groups.

    Where there are none of these, its id.
    """
    import pyarrow.compute as pc

    if items.catalogue is None or not items.catalogue.has_texts:
        return (items.titles or items.values).arrow.cast(pa.large_string())
    titles, categories, descriptions = (
        placed(each, items.catalogue.item, len(items)) for each in items.catalogue.texts
    )
    titles = items.titles.arrow if items.titles else titles
    (space,) = from_list([" "], str).cast(pa.large_string())
    usual = pc.binary_join_element_wise(titles, categories, space)
    return first_filled(pc.utf8_trim(descriptions, "|"), usual)


def _uses(texts: pa.Array) -> tuple[Rows, pa.Array]:
    """The words of each text, with repeats; and the words that those numbers stand for, in order.

    Python looks at each distinct piece between spaces only once.
    """
    import pyarrow.compute as pc

    pieces = pc.utf8_split_whitespace(pc.replace_substring(texts, "|", " "))
    coded = pc.list_flatten(pieces).dictionary_encode()
    found = [words_in(piece) for piece in coded.dictionary.to_pylist()]
    vocabulary = sorted({word for words in found for word in words})
    number = {word: place for place, word in enumerate(vocabulary)}
    of_pieces = Rows(
        starts(np.array([len(words) for words in found], np.int64)),
        np.array([number[word] for words in found for word in words], INDEX),
    )
    in_order = of_pieces.take(numbers(coded.indices, np.int64))
    uses = Rows(in_order.start[numbers(pieces.offsets, np.int64)], in_order.indices)
    return uses, from_list(vocabulary, str)


def words_in(text: str) -> list[str]:
    """In lower case. Where a script has no spaces, each two neighbouring letters are a word."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    letters = unicodedata.normalize("NFC", "".join(map(_plain_letter, text)))
    words = []
    for unspaced, word in _RUNS.findall(letters):
        if len(unspaced) > 1:
            words += [unspaced[at : at + 2] for at in range(len(unspaced) - 1)]
            words += _IDEOGRAPH.findall(unspaced)
        else:
            words.append(unspaced or word)
    return words


@cache
def _plain_letter(letter: str) -> str:
    """In lower case and without accents. A sign that is no part of a word becomes a space."""
    category = unicodedata.category(letter)
    if category == "Cf":  # Such as a soft hyphen.
        return ""
    if category[0] not in "LNM" and not _PASSED_OVER.match(letter):
        return " "
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", letter).casefold())
    return _PASSED_OVER.sub("", plain).translate(_STROKED)
