"""The kinds of event, such as a purchase, a view or a refund: their words, bits and weights.

An event's kind is one bit. A (user, item) pair has the bits of the kinds that were not undone.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array
from alsoliked.errors import LimitError, OptionError
from alsoliked.text import letters_of

# Model files hold these bits. Among kinds of equal weight, the highest names a reason.
LIKE, READ, WATCH, PLAY, LOAN, PURCHASE = (1 << place for place in range(6))
VIEW, CLICK, WISH, CART = (1 << place for place in range(26, 30))
DISLIKE, REFUND, UNCART, UNWISH, UNLIKE = (1 << place for place in range(50, 55))
VOID = 1 << 55  # An order that came to nothing.
CANCEL = 1 << 56  # The same, where an earlier export had that order as a purchase.
LEFT_OUT = 0

LIKES = VIEW - 1  # Those that are likes by default. They have quantities, and can be refunded.
UNDOS = REFUND | UNCART | UNWISH | UNLIKE | VOID | CANCEL
# What each of these takes back, if it comes later. Refunds are set against quantities instead.
UNDONE_BY = {UNCART: CART, UNWISH: WISH, UNLIKE: LIKE, LIKE: DISLIKE}

# The first of the bits for the kinds that only the setting `kinds` knows.
_OWN_LIKES, _OWN_INTERESTS, _MOST_OWN = PURCHASE << 1, CART << 1, 20


class EventKind(NamedTuple):
    name: str
    bit: int
    weight: float = 0.0  # Only likes and interests have one.
    words: str = ""  # A pattern for its spellings, without case or punctuation.


_LIST = "(my)?(wish(list)?|watchlist|list|favou?rites?|saved|bookmarks?)"
_CART = "(shopping)?(cart|basket|bag|warenkorb|panier)"
USUAL_KINDS = (
    EventKind(
        "like", LIKE, 1.0,
        "like[sd]?|love[sd]?|thumbs?up|upvoted?|rate[sd]?|ratings?|review(s|ed)?|follow(ed)?"
        "|subscribed?|recommend(ed)?|download(s|ed)?|install(ed)?"
        "|active|open|closed|late|lost|damaged|(not|claim(s|ed))returned",
    ),
    EventKind("read", READ, 1.0, "reads?"),
    EventKind("watch", WATCH, 1.0, "watch(es|ed)?"),
    EventKind("play", PLAY, 1.0, "play(s|ed)?|listen(s|ed)?|stream(s|ed)?"),
    EventKind(
        "loan", LOAN, 1.0,
        "loan(s|ed)?|onloan|lent|borrow(s|ed)?|issue[sd]?|renew(s|ed|al)?|overdue|localuse"
        "|ausleihe|pret|prestamo|uitlening",
    ),
    EventKind(
        "purchase", PURCHASE, 1.0,
        "purchase[sd]?(completed?)?|buys?|bought|order(s|ed)?|sales?|sold|transactions?|invoiced?"
        "|payments?|conversion|(partially|partly)?(paid|shipped|fulfilled)|(partially|partly)refunded"
        "|completed?|placed|(checkout|payment)completed?|delivered|dispatched|processing|approved"
        "|pending(payment)?|authori[sz]ed|confirmed|onhold|kauf|gekauft|bezahlt|versendet|achat"
        "|compra|aankoop",
    ),
    EventKind(
        "view", VIEW, 0.2, "view(s|ed|content)?|i?pv|visit(s|ed)?|browsed?|seen|detail|ansicht"
    ),
    EventKind("click", CLICK, 0.2, "click(s|ed)?|select(ed)?|shared?|comment(ed)?"),
    EventKind(
        "wish", WISH, 0.4,
        f"(add(ed)?(to)?)?{_LIST}(add(ed)?|ed|d)?|favs?|save|collect|(want)?toread|holds?"
        "|reserved?|reservation",
    ),
    EventKind(
        "cart", CART, 0.5,
        f"(add(ed)?(to|2)?|view)?{_CART}(s|ed|add(ed)?|viewed)?|add(ed)?|atc"
        "|(begin|start(ed)?|initiate)checkout|checkoutstart(ed)?|add(payment|shipping)info",
    ),
    EventKind("dislike", DISLIKE, words="dislike[sd]?|thumbs?down|downvoted?|notinterested|hated?"),
    EventKind(
        "refund", REFUND,
        words="(fully)?refund(s|ed)?|return(s|ed)?|void(ed)?|cancel(s|l?ed|lation)?|chargeback"
        "|reversed|storno|storniert|retoure?|erstattet|annulee?|devolucion",
    ),
    EventKind(
        "remove from cart", UNCART,
        words=f"(removed?|deleted?)(from)?{_CART}|{_CART}remov(ed?|al)|removed?|uncart",
    ),
    EventKind(
        "remove from wish list", UNWISH,
        words=f"(removed?|deleted?)(from)?{_LIST}|{_LIST}remov(ed?|al)|un(fav|favou?rite|save)d?",
    ),
    EventKind("unlike", UNLIKE, words="unliked?|unfollow(ed)?|unsubscribed?|removed?like"),
    EventKind(
        "void", VOID, words="failed|expired|declined|rejected|abandoned|(checkout)?draft|trash"
    ),
    EventKind("void", CANCEL),
    EventKind(
        "impression", LEFT_OUT,
        words="impressions?|shown|(view|select)promotion|view(item|product)list|listviewed"
        "|search(ed)?|check(ed)?in|discharged?|transfer",
    ),
)  # fmt: skip
_USUAL_BY_BIT = {kind.bit: kind for kind in USUAL_KINDS}
# What may stand around a word, as in "Product Viewed", "view_item" and "wc-completed".
_SUBJECT = "(wc|user|product|item|order|page|detail|book|video|event)"


@lru_cache(4096)
def usual_kind(word: str) -> EventKind | None:
    letters = letters_of(word)
    return next(
        (
            kind
            for kind in USUAL_KINDS
            if kind.words and re.fullmatch(f"{_SUBJECT}{{0,3}}({kind.words}){_SUBJECT}?", letters)
        ),
        None,
    )


@dataclass(frozen=True)
class Kinds:
    """The kinds of one model: the usual ones, as the setting `kinds` changes and adds to them."""

    by_bit: Mapping[int, EventKind] = field(default_factory=lambda: _USUAL_BY_BIT)
    words: Mapping[str, int] = field(default_factory=dict)  # The bit of each word that was set.
    promoted: int = 0  # The interest that stands in for likes, in data that has none.

    @staticmethod
    def of(weights: Mapping[str, float]) -> Kinds:
        """A weight holds for every spelling of a kind. 0 does only if it is the kind's own name.

        A word that is added at the end leaves the bits of the others as they are.
        """
        by_bit, words, weighed = dict(_USUAL_BY_BIT), dict[str, int](), dict[int, float]()
        for word, weight in weights.items():
            usual, letters = usual_kind(word), letters_of(word)
            if not weight:
                words[letters] = LEFT_OUT
                if usual and letters.removesuffix("s") == letters_of(usual.name):
                    by_bit.pop(usual.bit, None)
            elif usual and usual.weight:
                if weighed.setdefault(usual.bit, weight) != weight:
                    raise OptionError(
                        f"`kinds` gives two weights for {usual.name}, one as {word!r}."
                    )
                by_bit[usual.bit] = usual._replace(weight=weight)
            else:
                words[letters] = bit = _free_bit(by_bit, weight)
                by_bit[bit] = EventKind(word.strip(), bit, weight)
        return Kinds(by_bit, words)

    def for_data(self, present: int) -> Kinds:
        """For data whose rows have these bits. If none is a like, the strongest interest is."""
        interests = self._strongest_last(present)
        if present & self.likes or not interests:
            return self
        best = interests[-1]._replace(weight=1.0)
        return replace(self, by_bit={**self.by_bit, best.bit: best}, promoted=best.bit)

    @cached_property
    def likes(self) -> int:
        """The bits of the kinds that are likes in this model."""
        return sum(kind.bit for kind in self.by_bit.values() if kind.weight >= 1)

    @cached_property
    def interests(self) -> int:
        """The bits of the interests, and of the kinds that undo them."""
        bits = sum(kind.bit for kind in self.by_bit.values() if 0 < kind.weight < 1)
        return bits | sum(undo for undo, done in UNDONE_BY.items() if done & bits)

    def strongest(self, pairs: Array) -> Array:
        """For each pair's bits, the place of the one with the most weight."""
        places = np.zeros(len(pairs), np.uint8)
        for kind in self._strongest_last(all_bits(pairs)):
            places[pairs & kind.bit != 0] = place_of(kind.bit)
        return places

    def _strongest_last(self, bits: int) -> list[EventKind]:
        weighed = (kind for kind in self.by_bit.values() if kind.weight and kind.bit & bits)
        return sorted(weighed, key=lambda kind: (kind.weight, kind.bit))

    @cached_property
    def names(self) -> list[str]:
        """By the place of each kind's bit."""
        return [kind.name for kind in self._by_place]

    @cached_property
    def weights(self) -> Array:
        return np.array([kind.weight for kind in self._by_place])

    @property
    def _by_place(self) -> list[EventKind]:
        return [self.by_bit.get(1 << place, USUAL_KINDS[0]) for place in range(place_of(DISLIKE))]

    def counts(self, bits: Array, rows: Array | None = None) -> dict[str, int]:
        """How many events there are of each kind, where each of the `bits` stands for `rows`."""
        counts: dict[str, int] = {}
        present = all_bits(bits)
        for kind in self.by_bit.values():
            if kind.bit & present:
                count = np.sum(bits == kind.bit if rows is None else rows[bits == kind.bit])
                counts[kind.name] = counts.get(kind.name, 0) + int(count)
        return counts


def _free_bit(taken: Mapping[int, EventKind], weight: float) -> int:
    first = _OWN_LIKES if weight >= 1 else _OWN_INTERESTS
    for bit in (first << step for step in range(_MOST_OWN)):
        if bit not in taken:
            return bit
    raise LimitError(f"`kinds` may add up to {_MOST_OWN} likes and {_MOST_OWN} interests.")


def place_of(bit: int) -> int:
    return bit.bit_length() - 1


def all_bits(kinds: Array) -> int:
    return int(np.bitwise_or.reduce(kinds, initial=0))
