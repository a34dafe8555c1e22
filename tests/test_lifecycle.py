"""Any run of fits, overlapping updates, posts, erasures, saves and restarts equals a fresh fit."""

import json
import os
import random

import pytest
from support import DAY, answers, frame

import alsoliked
from alsoliked.server.batches import read_batch
from alsoliked.server.live import Live
from alsoliked.training.logged_snapshot import LoggedSnapshot

SETTINGS = {"half_life": 5}


class Shop:
    """A shop's orders, its model and its service, and what they should amount to."""

    def __init__(self, seed, folder):
        self.chance, self.path = random.Random(seed), folder / "shop.model"
        self.orders, self.exported, self.posted, self.erased = [], set(), set(), set()
        self.trade()
        self.exported.update(range(len(self.orders)))
        self.fit().save(self.path)
        self.stale, self.live = None, None
        self.restart()

    def trade(self):
        """Some more orders, each at its own time but for those that are rung up twice."""
        for _ in range(12):
            order = {
                "user": str(self.chance.randrange(12)),
                "item": f"i{self.chance.randrange(7)}",
                "time": 1_700_000_000 + len(self.orders) * DAY // 6,
                "quantity": self.chance.choice([1, 1, 1, 2, -1]),
            }
            self.orders += [order] * self.chance.choice([1, 1, 1, 2])

    def fit(self):
        return alsoliked.fit(frame([self.orders[at] for at in self.exported]), **SETTINGS)

    def update(self):
        """A rolling export, with ids as a spreadsheet writes them."""
        first = self.chance.randrange(len(self.orders))
        first = self.orders.index(self.orders[first])
        export = [each | {"user": f"{each['user']}.0"} for each in self.orders[first:]]
        self.exported.update(range(first, len(self.orders)))
        alsoliked.load(self.path).update(frame(export)).save(self.path)

    def refit(self):
        self.fit().save(self.path)

    def refit_and_move(self):
        self.fit().save(self.path.with_name("new.model"))
        os.replace(self.path.with_name("new.model"), self.path)

    def save_after_an_erasure(self):
        stale = alsoliked.load(self.path)
        self.forget()
        stale.save(self.path)

    def post(self):
        """Purchases, whether or not an export has them already."""
        free = [at for at, each in enumerate(self.orders) if each["quantity"] > 0]
        chosen = set(self.chance.sample(free, 5)) - self.posted
        events = [{k: v for k, v in self.orders[at].items() if k != "quantity"} for at in chosen]
        self.live.add(read_batch(json.dumps(events).encode(), str(sorted(chosen))))
        self.posted |= chosen

    def forget(self):
        user = str(self.chance.randrange(11))
        self.erased.add(user)
        alsoliked.load(self.path).forget(user, erasures=self.path.with_name("record")).save(
            self.path
        )

    def delete(self):
        user = str(self.chance.randrange(11))
        self.erased.add(user)
        self.live.erase(f"{user}.0")

    def restart(self):
        if self.live:
            self.live.close()
        self.live = Live(str(self.path), {}, f"{self.path}.events", print)

    def expected(self):
        rows = [
            self.orders[at] if at in self.exported else self.orders[at] | {"quantity": 1}
            for at in self.exported | self.posted
        ]
        kept = [each for each in rows if each["user"] not in self.erased]
        return alsoliked.fit(frame(kept), **SETTINGS)


STEPS = [Shop.trade, Shop.update, Shop.post] * 3 + [
    Shop.refit,
    Shop.refit_and_move,
    Shop.save_after_an_erasure,
    Shop.forget,
    Shop.delete,
    Shop.restart,
]


@pytest.mark.filterwarnings("ignore:There is no")
@pytest.mark.parametrize("seed", range(int(os.environ.get("ALSOLIKED_SEEDS", 12))))
def test_a_shops_life_equals_one_fresh_fit(seed, tmp_path):
    shop = Shop(seed, tmp_path)
    for _ in range(3):
        for step in shop.chance.choices(STEPS, k=8):
            step(shop)
        expected = answers(shop.expected())
        assert answers(alsoliked.load(shop.path))[1] == expected[1]
        shop.restart()
        assert answers(alsoliked.Model(LoggedSnapshot(shop.live.engine.snapshot))) == expected
    shop.live.close()
