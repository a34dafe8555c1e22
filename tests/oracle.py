"""The slow, obvious recommender that the real one is held against: sets, dicts and all pairs."""

import math
import re
from collections import Counter, defaultdict

import numpy as np


def ranked(scores, sizes):
    positive = [(key, score) for key, score in scores.items() if score > 1e-12]
    return sorted(positive, key=lambda each: (-np.float32(each[1]), -sizes[each[0]], each[0]))


def centred(ratings):
    given = [rating for rating in ratings.values() if rating is not None]
    mean = sum(given) / max(len(given), 1)
    return {key: 0 if rating is None else rating - mean for key, rating in ratings.items()}


LIKES = ("like", "purchase")
KIND_WEIGHTS = {"like": 1, "purchase": 1, "cart": 0.5, "view": 0.2, "dislike": 0}


def kind_of(row):
    return row.get("event", "like")


def not_undone(rows):
    """The rows of one pair that still count."""
    kept = [row for row in rows if kind_of(row) in KIND_WEIGHTS]
    for done, undo in (("cart", "remove from cart"), ("like", "unlike"), ("dislike", "like")):
        both = [row for row in rows if kind_of(row) in (done, undo)]
        last = max((row.get("time", 0) for row in both), default=0)
        votes = Counter(kind_of(row) for row in both if row.get("time", 0) == last)
        if votes[done] <= votes[undo]:
            kept = [row for row in kept if kind_of(row) != done]
    bought = sum(row.get("quantity", 1) for row in kept if kind_of(row) in LIKES)
    refunded = sum(abs(row.get("quantity", 1)) or 1 for row in rows if kind_of(row) == "refund")
    return [
        row
        for row in kept
        if kind_of(row) not in LIKES or (bought > refunded and row.get("quantity", 1) > 0)
    ]


class Oracle:
    def __init__(self, events, catalogue=None, **settings):
        """`catalogue` has each item's title."""
        self.catalogue = catalogue or {}
        self.settings = {"similarity": "jaccard", "neighbours": 100, "min_shared": 1} | settings
        pairs = defaultdict(list)
        for number, event in enumerate(events):
            pairs[event["user"], event["item"]].append(event | {"row": number})
        self.seen, self.liked = defaultdict(set), defaultdict(dict)
        self.by_user, self.by_item = defaultdict(dict), defaultdict(dict)
        self.interests = defaultdict(dict)
        self.purchases, self.ratings, self.kinds = {}, {}, {}
        self.counted_rows, self.in_ledger = {}, {item for _, item in pairs}
        self.kind_weights = KIND_WEIGHTS | settings.get("kinds", {})
        for (user, item), rows in pairs.items():
            rated = [(r.get("time", 0), r["rating"]) for r in rows if r.get("rating") is not None]
            rating = max(rated)[1] if rated else None
            if rating is not None:
                self.ratings[user, item] = rating
            standing = not_undone(rows)
            if not standing:
                continue
            kinds = {kind_of(row) for row in standing}
            kind = max(kinds, key=lambda each: (self.kind_weights[each], each == "purchase"))
            likes = [row for row in standing if kind_of(row) in LIKES]
            times = [row.get("time", 0) for row in likes or standing]
            self.purchases[user, item], self.kinds[user, item] = len(likes), kind
            self.counted_rows[user, item] = likes or standing
            is_counted = rating is None or rating >= settings.get("min_rating", -math.inf)
            is_low = rating is not None and rating < settings.get("dislike_below", 2.5)
            is_wanted = is_counted and not is_low and "dislike" not in kinds
            if is_counted:
                self.by_user[user][item] = self.by_item[item][user] = rating
            if is_wanted:
                (self.liked if likes else self.interests)[user][item] = max(times)
            if likes or not is_wanted:
                self.seen[user].add(item)
        self.by_user, self.by_item = dict(self.by_user), dict(self.by_item)
        self.item_sizes = Counter({item: len(users) for item, users in self.by_item.items()})

    def similarity(self, one, other, rows, columns):
        name, given = self.settings["similarity"], self.settings.get("parameters", {})
        h, common = self.settings.get("shrinkage", 0), one.keys() & other.keys()
        a, b, c = len(one), len(other), len(common)
        if c < self.settings["min_shared"]:
            return 0
        if name in ("jaccard", "learned"):
            return c / (a + b - c + h)
        if name == "cosine":
            return c / (math.sqrt(a * b) + h)
        if name == "tversky":
            return c / (c + given["alpha"] * (a - c) + given["beta"] * (b - c) + h)
        if name == "weighted-jaccard":
            both = [(one.get(key) or 0, other.get(key) or 0) for key in one.keys() | other.keys()]
            smaller = sum(map(min, both))
            return smaller and smaller / (sum(map(max, both)) + h)
        if name == "pearson":
            x, y = centred(one), centred(other)
            dot = sum(x[key] * y[key] for key in common)
            return dot and dot / (math.hypot(*x.values()) * math.hypot(*y.values()) + h)
        damping = c / (c + h)
        if name in ("count", "lift"):
            return damping * (c if name == "count" else c * len(columns) / (a * b))
        if name == "rp3beta":
            walk = sum(len(columns[key]) ** -given["alpha"] for key in common)
            return damping * walk / (a ** given["alpha"] * b ** given["beta"])
        average = sum(map(len, rows.values())) / len(rows)

        def bm25(term, length):
            idf = math.log(1 + (len(rows) - len(columns[term]) + 0.5) / (len(columns[term]) + 0.5))
            k1, share = given["k1"], given["b"]
            return idf * (k1 + 1) / (1 + k1 * (1 - share + share * length / average))

        return damping * sum(bm25(term, a) * bm25(term, b) for term in common)

    def _similar(self, key, rows, columns):
        scores = {
            other: self.similarity(rows[key], rows[other], rows, columns)
            for other in rows
            if other != key and key in rows
        }
        return ranked(scores, {other: len(row) for other, row in rows.items()})

    def similar_items(self, item):
        return self._similar(item, self.by_item, self.by_user)

    def similar_users(self, user):
        return self._similar(user, self.by_user, self.by_item)

    def counts(self):
        """Each item's users, lately and ever."""
        likes = [(time, item) for items in self.liked.values() for item, time in items.items()]
        newest = sorted(likes, reverse=True)[: max(1000, math.ceil(len(likes) / 10))]
        lately = Counter(item for time, item in likes if time >= newest[-1][0])
        return lately, Counter(item for _, item in likes)

    def popular(self):
        lately, ever = self.counts()
        wanted = {*ever, *(item for items in self.interests.values() for item in items)}
        return sorted(wanted, key=lambda i: (-lately[i], -ever[i], -self.item_sizes[i], i))

    def weights(self, times, half_life):
        newest = max(times.values(), default=0)
        return {
            item: 0.5 ** ((newest - time) / 86400 / half_life) if half_life else 1
            for item, time in times.items()
        }

    def item_weights(self, user):
        """weight(i) for each of the user's likes and interests."""
        times, settings = self.liked[user] | self.interests[user], self.settings
        rows = {item: self.counted_rows[user, item] for item in times}
        places = {item: max(row.get("time", row["row"]) for row in rows[item]) for item in times}
        weights = self.weights(times, settings.get("half_life"))
        for item in weights:
            weights[item] *= self.kind_weights[self.kinds[user, item]]
            weights[item] *= len(rows[item]) ** settings.get("frequency", 0)
            if settings.get("half_life_likes"):
                later = sum(place > places[item] for place in places.values())
                weights[item] *= 0.5 ** (later / settings["half_life_likes"])
        return weights

    def words_in_common(self, one, other):
        return self.word_weights(one).keys() & self.word_weights(other).keys()

    def word_weights(self, item):
        words = {each: re.findall(r"\w+", title.lower()) for each, title in self.catalogue.items()}
        return {
            word: (1 + math.log(count))
            * math.log(1 + len(words) / sum(word in each for each in words.values())) ** 2
            for word, count in Counter(words[item]).items()
        }

    def words(self, one, other):
        x, y = self.word_weights(one), self.word_weights(other)
        dot = sum(x[word] * y[word] for word in x.keys() & y.keys())
        return dot and (dot / math.hypot(*x.values()) / math.hypot(*y.values())) ** 2

    def own(self, user, repeats):
        weights, (_, likers), own = self.item_weights(user), self.counts(), {}
        for item in self.interests[user]:
            own[item] = weights[item] * (likers[item] + 1) / (self.item_sizes[item] + 2)
        newest = max(self.liked[user].values(), default=0)
        for item in self.liked[user] if repeats == "include" else ():
            ages = [newest - row.get("time", 0) for row in self.counted_rows[user, item]]
            own[item] = sum(0.5 ** (age / 86400 / 60) for age in ages)
        return {item: self.settings.get("own", 20) * each for item, each in own.items()}

    def parts(self, user, method, repeats="exclude"):
        """For each item, the part of its score that each source gives, or its words or its own."""
        parts, k = defaultdict(dict), self.settings["neighbours"]
        if method == "users":
            for other, score in self.similar_users(user)[:k]:
                for item in self.liked[other]:
                    parts[item][other] = score
            return parts
        for liked, weight in self.item_weights(user).items():
            for item, score in self.similar_items(liked)[:k]:
                parts[item][liked] = weight * score
            for item in self.catalogue.keys() - {liked} if self.settings.get("text") else ():
                if score := self.words(liked, item):
                    parts[item]["words", liked] = weight * self.settings["text"] * score
        for item, own in self.own(user, repeats).items():
            if own:
                parts[item]["own"] = own
        return parts

    def boost(self, item):
        lately = self.counts()[0]
        count = lately[item] if item in self.by_item else lately.total() / len(lately)
        return (1 + count) ** self.settings.get("trend", 0)

    def recommend(self, user, method="items", repeats="exclude", allowed=None):
        parts = self.parts(user, method, repeats)
        scores = {item: sum(each.values()) for item, each in parts.items()}
        if repeats == "only":
            weights = self.weights(self.liked[user], self.settings.get("half_life") or 60)
            scores = {item: self.purchases[user, item] * weights[item] for item in weights}
        scores = {item: score * self.boost(item) for item, score in scores.items()}
        wanted = self.popular()
        new = self.catalogue.keys() - self.in_ledger
        picks = [each for each in ranked(scores, self.item_sizes) if each[0] in {*wanted, *new}]
        if repeats != "only":
            picks += [(item, None) for item in wanted if item not in dict(picks)]
        barred = self.seen[user] - (set() if repeats == "exclude" else self.liked[user].keys())
        return [p for p in picks if p[0] not in barred and (allowed is None or p[0] in allowed)]

    def learned_weights(self):
        """weights[i][j], from a dense solve for each j."""
        given, size = self.settings["parameters"], self.item_sizes

        def overlap(i, j):
            common = self.by_item[i].keys() & self.by_item[j].keys()
            return sum(len(self.by_user[user]) ** -given["activity"] for user in common)

        weights = defaultdict(dict)
        for j in self.by_item:
            nearness = {i: overlap(i, j) / size[i] ** 0.4 for i in self.by_item if i != j}
            chosen = [i for i, _ in ranked(nearness, size)[: self.settings["neighbours"]]]
            block = np.reshape([overlap(i, m) for i in chosen for m in chosen], (len(chosen),) * 2)
            odds = given["dropout"] / (1 - given["dropout"])
            ridge = np.diag([given["penalty"] + size[i] * odds for i in chosen])
            solved = np.linalg.solve(block + ridge, [overlap(i, j) for i in chosen])
            for i, weight in zip(chosen, solved, strict=True):
                weights[i][j] = weight * (size[i] / size[j]) ** given["popularity"]
        return weights

    def predictor(self):
        """The function that predicts a rating, as docs/how-it-works.md words it."""
        ratings = self.ratings
        mean = sum(ratings.values()) / len(ratings)
        user_bias, item_bias = defaultdict(float), defaultdict(float)

        def shrunk(offsets, prior):
            return sum(offsets) / (len(offsets) + prior)

        for _ in range(4):
            for item in {item for _, item in ratings}:
                offsets = [r - mean - user_bias[u] for (u, i), r in ratings.items() if i == item]
                item_bias[item] = shrunk(offsets, 5)
            for user in {user for user, _ in ratings}:
                offsets = [r - mean - item_bias[i] for (u, i), r in ratings.items() if u == user]
                user_bias[user] = shrunk(offsets, 10)
        residuals = defaultdict(dict)
        for (user, item), rating in ratings.items():
            residuals[item][user] = rating - mean - user_bias[user] - item_bias[item]
        pearson = Oracle([], similarity="pearson", shrinkage=20)

        def predict(user, item):
            scores = {
                other: pearson.similarity(residuals.get(item, {}), residuals[other], {}, {})
                for other in residuals
                if other != item and user in residuals[other]
            }
            nearest = ranked(scores, self.item_sizes)[:40]
            shift = sum(score * residuals[other][user] for other, score in nearest)
            shift /= sum(score for _, score in nearest) + 0.2
            estimate = mean + user_bias[user] + item_bias[item] + shift
            return min(max(estimate, min(ratings.values())), max(ratings.values()))

        return predict
