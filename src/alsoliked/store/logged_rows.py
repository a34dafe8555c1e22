"""Events as the log keeps them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX
from alsoliked.likes.event_kinds import LEFT_OUT
from alsoliked.likes.events import Events
from alsoliked.likes.fields import FIELDS, INPUT_FIELDS, Values, merged_names
from alsoliked.likes.kind_words import Vocabulary
from alsoliked.likes.merge_rules import DAY

MOST_AHEAD = DAY  # How far in the future a posted event may be dated.
LOGGED = tuple(name for name, field in FIELDS.items() if field.logged)
POSTED = tuple(name for name in LOGGED if name in INPUT_FIELDS)  # Those that a client may state.


class Row(NamedTuple):
    """One event. In a log of format 1 it may be several merged events of the same pair."""

    user: str
    item: str
    values: tuple[Any, ...]  # One for each of LOGGED; None where not stated. A kind is a word.
    # The rest tell a later export of the same purchase from another purchase. First, whose clock
    # the time is by: "ours" if the event stated none, "utc", or "local" if it stated no zone.
    clock: str | None = None
    # Then what the model held of the pair when the event came: its last time, and its purchases.
    known_time: float | None = None
    known_count: int | None = None

    def value(self, name: str) -> Any:
        return self.values[LOGGED.index(name)]


def as_events(rows: Sequence[Row], vocabulary: Vocabulary | None = None) -> Events:
    """Kinds are read only with a vocabulary. One that it does not know is `LEFT_OUT`."""
    user, item, each_row, *_ = zip(*rows, strict=True)
    users, items = (pa.array(ids, pa.large_string()).dictionary_encode() for ids in (user, item))
    logged = dict(zip(LOGGED, zip(*each_row, strict=True), strict=True))
    values: Values = {}
    words = logged.pop("kind")
    if vocabulary and any(words):
        bits = {word: vocabulary.bit(word or "") or LEFT_OUT for word in set(words)}
        values["kind"] = np.array([bits[word] for word in words], np.int64)
    for name in logged.keys() & POSTED:
        stated = np.array(logged.pop(name), np.float64)
        if not np.isnan(stated).all() and (column := INPUT_FIELDS[name].stored(stated)) is not None:
            values[name] = column
    for name in logged.keys() & merged_names(values):
        values[name] = np.array(logged[name], FIELDS[name].dtype)
    codes = np.array(users.indices, INDEX), np.array(items.indices, INDEX)
    return Events(users.dictionary, items.dictionary, *codes, values)
