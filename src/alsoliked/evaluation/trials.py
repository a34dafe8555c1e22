"""One model against one set of held-out likes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, changes
from alsoliked.errors import DataError
from alsoliked.evaluation import metrics
from alsoliked.likes.events import Events
from alsoliked.likes.histories import row_marks
from alsoliked.likes.id_codes import united_ids
from alsoliked.likes.pairs import merged_pairs
from alsoliked.likes.sparse_rows import key_counts
from alsoliked.model import bulk, recommending
from alsoliked.model.fitted import Fitted
from alsoliked.model.rules import NO_RULES
from alsoliked.model.settings import Query


@dataclass(frozen=True)
class Truth:
    """Some users' held-out likes. An item that the model lacks has an index past its items."""

    users: Array  # Their indices in the model; -1 for a stranger.
    person: Array  # Their codes in the test events, which are the same at every cut.
    likes: Rows

    def take(self, places: Array) -> Truth:
        return Truth(self.users[places], self.person[places], self.likes.take(places))


def held_out(fitted: Fitted, test: Events, repeats: str) -> tuple[Truth, Truth]:
    """The likes to find, by the training side's thresholds: of known users, and of newcomers."""
    likes, test = fitted.likes, merged_pairs(test)
    liked = row_marks(test.values, likes.histories.scale).liked
    test = test if liked is None else test.take(liked)
    user = united_ids(likes.users.values.arrow, test.users)[1].astype(np.int64)[test.user]
    item = united_ids(likes.items.values.arrow, test.items)[1][test.item]
    user[user >= len(likes.users)] = -1
    seen = likes.histories.seen
    wanted = np.ones(len(user), bool)
    if repeats != "include" and len(seen.indices):
        pairs, keys = seen.owners().astype(np.int64) << 32 | seen.indices, user << 32 | item
        repeated = pairs[np.minimum(np.searchsorted(pairs, keys), len(pairs) - 1)] == keys
        wanted = repeated == (repeats == "only")
    person, user = test.user[wanted], user[wanted]
    first = changes(person)
    truth = Truth(user[first], person[first], Rows(np.append(first, len(user)), item[wanted]))
    known = (truth.users >= 0) & (seen.sizes(truth.users) > 0)
    if not known.any():
        raise DataError(
            "No user has likes on both sides of the split, so there is nothing to measure. With "
            "more data, or `split` random, there may be."
        )
    return truth.take(np.flatnonzero(known)), truth.take(np.flatnonzero(~known))


def contenders(fitted: Fitted, query: Query) -> list[str]:
    """The model, and the simple lists that it has to beat."""
    timed, repeats = "time" in fitted.likes.histories.values, query.repeats != "exclude"
    return ["model", "popular", *["recent"] * timed, *["buy-again"] * repeats]


def lists_for(fitted: Fitted, users: Array, name: str, query: Query) -> Rows:
    likes = fitted.likes
    histories, rows = likes.histories, users
    if (users < 0).any() or (name in ("popular", "recent") and query.repeats != "exclude"):
        histories, rows = histories.of_users(users), np.arange(len(users))
    if name == "buy-again":
        query = replace(query, repeats="only", fill=True)
    if name in ("model", "buy-again"):
        return recommending.picks_for(fitted, histories, rows, query, NO_RULES, users)[0].rows
    nothing = Rows(np.zeros(len(users) + 1, np.int64), np.zeros(0, INDEX), np.zeros(0, np.float32))
    seen = histories.seen if query.repeats == "exclude" else histories.unwanted()
    order = likes.ranking(name == "recent").order
    return fitted.scorer.filled(rows, nothing, seen, order, NO_RULES.blocked, query.n)


def measured(fitted: Fitted, truth: Truth, name: str, query: Query) -> tuple[Array, Array]:
    """Each user's metrics, and how often each item was listed."""
    width = len(fitted.likes.items)

    def block(part: slice) -> tuple[Array, Array]:
        lists = lists_for(fitted, truth.users[part], name, query)
        wanted = truth.likes.take(np.arange(part.start, part.stop))
        return metrics.per_user(lists, wanted, query.n), lists.indices

    costs = bulk.user_costs(fitted, truth.users, query)
    costs = costs if name == "model" else np.full(len(costs), 40 * min(query.n, width))
    values, listed = zip(
        *bulk.in_blocks(f"Measuring {name}", block, costs, fitted.threads), strict=True
    )
    return np.concatenate(values, axis=1), key_counts(np.concatenate(listed), width)
