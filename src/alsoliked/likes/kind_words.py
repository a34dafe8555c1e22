"""What a word for a kind of event means, which for a few depends on where it is found."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from alsoliked.likes.event_kinds import (
    CART,
    CLICK,
    LEFT_OUT,
    LIKE,
    LOAN,
    PURCHASE,
    REFUND,
    VIEW,
    VOID,
    Kinds,
    usual_kind,
)
from alsoliked.likes.summary import Summary
from alsoliked.text import letters_of

_CHECKOUT = re.compile("(item|book)?check(ed)?outs?")
_RETURN = re.compile("(item|book)?(return(s|ed)?|check(ed)?in|discharged?)")
_STATUS = re.compile(
    "(wc)?((partially|partly)?(paid|shipped|fulfilled)|completed?|delivered|processing|pending"
    "|onloan|overdue)"
)
_PURCHASE = re.compile("purchases?|buys?|sales?|transactions?|payments?")
_UNDECIDED = re.compile("pending|processing|approved|confirmed|onhold|placed")  # A loan may be too.
_EVENT_HEADER = re.compile("^(event|action|behavio)(?!.*stat)")
_STATUS_HEADER = re.compile("status|state|statut|estado")
_LIBRARY_HEADER = re.compile(
    "patron|borrow|biblio|loan|librar|reader|cardnumber|issuedate|checkout"
)


def is_kind_word(word: str) -> bool:
    return usual_kind(word) is not None or bool(_CHECKOUT.fullmatch(letters_of(word)))


def evidence_in(words: Iterable[str]) -> set[str]:
    """What sort of log a column of these words is from."""
    evidence = set()
    for word in words:
        usual, letters = usual_kind(word), letters_of(word)
        if _STATUS.fullmatch(letters):
            evidence.add("statuses")
        if usual is None:
            evidence.update(["checkouts"] if _CHECKOUT.fullmatch(letters) else [])
        elif usual.bit == LOAN or (usual.bit == LEFT_OUT and _RETURN.fullmatch(letters)):
            evidence.add("loans")
        elif usual.bit == PURCHASE and not _UNDECIDED.fullmatch(letters):
            evidence.update(["sales", "events"] if _PURCHASE.fullmatch(letters) else ["sales"])
        elif usual.bit & (VIEW | CLICK | CART):
            evidence.update(["carts", "events"] if usual.bit == CART else ["events"])
    return evidence


class Vocabulary:
    """The meaning of each word, given the evidence of a column and the names of all the columns."""

    def __init__(
        self, kinds: Kinds, evidence: Collection[str], columns: Mapping[str, str | int]
    ) -> None:
        names = {role: letters_of(str(name)) for role, name in columns.items()}
        self._kinds, self._has_sales = kinds, "sales" in evidence
        header = names.get("kind", "")
        are_events = "events" in evidence or bool(_EVENT_HEADER.search(header))
        self._are_statuses = not are_events and (
            "statuses" in evidence or bool(_STATUS_HEADER.search(header))
        )
        # Where nothing is paid or shipped, what has the status "returned" was a loan.
        may_be_library = (
            self._are_statuses
            or ("checkouts" in evidence and "events" not in evidence)
            or any(map(_LIBRARY_HEADER.search, names.values()))
        )
        is_shop = self._has_sales or "carts" in evidence
        self._is_library = "loans" in evidence or (may_be_library and not is_shop)

    @staticmethod
    def for_posted(kinds: Kinds, summary: Summary) -> Vocabulary:
        """A posted event says what happened, and is no order's status."""
        return Vocabulary(
            kinds, summary.evidence.get("kind", ()), {**summary.columns, "kind": "event"}
        )

    def bit(self, word: str) -> int | None:
        """None if the word is unknown. No word at all is a plain like."""
        letters = letters_of(word)
        if letters in self._kinds.words:
            return self._kinds.words[letters]
        bit = self._usual_bit(word, letters) if word.strip() else LIKE
        if bit and bit not in self._kinds.by_bit:
            return LEFT_OUT
        return VOID if bit == REFUND and self._are_statuses else bit

    def _usual_bit(self, word: str, letters: str) -> int | None:
        if self._is_library and _RETURN.fullmatch(letters):
            return LOAN if self._are_statuses else LEFT_OUT
        if _CHECKOUT.fullmatch(letters):  # In a shop it is a step before the purchase, if any is.
            return LOAN if self._is_library else CART if self._has_sales else PURCHASE
        usual = usual_kind(word)
        return usual.bit if usual else None
