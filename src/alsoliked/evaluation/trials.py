"""One model against one set of held-out likes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from alsoliked.arrays import Array, Rows, changes, empty_rows, pair_keys
from alsoliked.errors import DataError
from alsoliked.evaluation import metrics
from alsoliked.likes.events import Events
from alsoliked.likes.histories import row_marks
from alsoliked.likes.id_codes import united_ids
from alsoliked.likes.matrix import Likes
from alsoliked.likes.pairs import merged_pairs
from alsoliked.likes.sparse_rows import key_counts
from alsoliked.options.queries import Query
from alsoliked.queries import bulk
from alsoliked.queries.pipeline import filled_and_paged
from alsoliked.queries.plan import Plan, Planner
from alsoliked.queries.recommender import Recommender
from alsoliked.queries.sums import not_to_recommend
from alsoliked.results.lists import Lists
from alsoliked.snapshot import Snapshot


@dataclass(frozen=True)
class Truth:
    """Some users' held-out likes. An item that the model lacks has an index past its items."""

    users: Array  # Their indices in the model; -1 for a stranger.
    person: Array  # Their codes in the test events, which are the same at every cut.
    likes: Rows

    def take(self, places: Array) -> Truth:
        return Truth(self.users[places], self.person[places], self.likes.take(places))


def held_out_likes(snapshot: Snapshot, test: Events) -> tuple[Events, Array, Array]:
    """The liked pairs, by the training side's thresholds; and their indices as in a `Truth`."""
    likes, test = snapshot.likes, merged_pairs(test)
    liked = row_marks(test.values, likes.histories.rules).liked
    test = test if liked is None else test.take(liked)
    user = united_ids(likes.users.values.arrow, test.users)[1].astype(np.int64)[test.user]
    user[user >= len(likes.users)] = -1
    return test, user, united_ids(likes.items.values.arrow, test.items)[1][test.item]


def _are_repeats(likes: Likes, user: Array, item: Array) -> Array:
    seen = likes.histories.seen
    if not len(seen.indices):
        return np.zeros(len(user), bool)
    pairs, keys = pair_keys(seen.owners(), seen.indices), pair_keys(user, item)
    return pairs[np.minimum(np.searchsorted(pairs, keys), len(pairs) - 1)] == keys


def has_repeats(snapshot: Snapshot, test: Events) -> bool:
    """Whether anybody's held-out like is of an item that they had before."""
    _, user, item = held_out_likes(snapshot, test)
    return bool(_are_repeats(snapshot.likes, user, item).any())


def held_out(snapshot: Snapshot, test: Events, repeats: str) -> tuple[Truth, Truth]:
    """The likes to find: of known users, and of newcomers."""
    likes, (test, user, item) = snapshot.likes, held_out_likes(snapshot, test)
    wanted = np.ones(len(user), bool)
    if repeats != "include":
        wanted = _are_repeats(likes, user, item) == (repeats == "only")
    person, user = test.user[wanted], user[wanted]
    first = changes(person)
    truth = Truth(user[first], person[first], Rows(np.append(first, len(user)), item[wanted]))
    known = (truth.users >= 0) & likes.histories.are_known(truth.users)
    if not known.any():
        raise DataError(
            "No user has likes on both sides of the split, so there is nothing to measure. With "
            "more data, or `split` random, there may be."
        )
    return truth.take(np.flatnonzero(known)), truth.take(np.flatnonzero(~known))


def contenders(likes: Likes, query: Query) -> list[str]:
    """The model, and the simple lists that it has to beat."""
    names = ["model", "popular"]
    if "time" in likes.histories.values:
        names.append("recent")
    if query.repeats != "exclude":
        names.append("buy-again")
    return names


def plain_plan(likes: Likes, query: Query) -> Plan:
    return Planner(likes.items).plan(query, fill_by_default=True)


def _lists(recommender: Recommender, users: Array, name: str, query: Query) -> Rows:
    likes = recommender.snapshot.likes
    if name == "buy-again":
        query = replace(query, repeats="only", fill=True)
    if name in ("model", "buy-again"):
        return recommender.stored_lists(users, plain_plan(likes, query)).rows
    if query.repeats == "exclude" and (users >= 0).all():
        unwanted = likes.histories.seen.take(users)  # The same as below, and quicker.
    else:
        unwanted = not_to_recommend(likes.histories.of_users(users), query)
    plan = plain_plan(likes, replace(query, fill=True, recent=name == "recent"))
    return filled_and_paged(Lists(empty_rows(len(users)), "popular"), plan, unwanted).rows


class Measured(NamedTuple):
    by_user: Array  # Metrics x users.
    listings: Array  # How often each item was listed.
    top_score: float


def measured(recommender: Recommender, truth: Truth, name: str, query: Query) -> Measured:
    """How one contender did."""
    snapshot = recommender.snapshot
    width = len(snapshot.likes.items)

    def block(part: slice) -> tuple[Array, Array, float]:
        lists = _lists(recommender, truth.users[part], name, query)
        wanted = truth.likes.take(np.arange(part.start, part.stop))
        assert lists.value is not None
        top_score = float(np.fmax.reduce(lists.value, initial=0))
        return metrics.per_user(lists, wanted, query.n), lists.indices, top_score

    costs = np.full(len(truth.users), 40 * min(query.n, width))
    if name == "model":
        recommender.prepare(query)
        costs = bulk.user_costs(snapshot, truth.users, query)
    blocks = bulk.in_blocks(f"Measuring {name}", block, costs, snapshot.threads)
    values, listed, tops = zip(*blocks, strict=True)
    return Measured(np.hstack(values), key_counts(np.concatenate(listed), width), max(tops))
