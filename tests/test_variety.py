"""`variety` against the slow, obvious version, and its promises about scores and pages."""

import math
import random
from collections import Counter

import pytest
from support import FIVE, ids, random_model

import alsoliked


def cosines(titles):
    holders = Counter(word for title in titles.values() for word in title.split())
    weight = {word: math.log1p(len(titles) / count) for word, count in holders.items()}

    def cosine(one, other):
        a, b = (set(titles[each].split()) for each in (one, other))
        dot, first, second = (sum(weight[word] ** 2 for word in each) for each in (a & b, a, b))
        return dot / math.sqrt(first * second)

    return cosine


@pytest.mark.parametrize("seed", range(10))
def test_each_pick_is_the_best_by_the_formula(seed):
    chance, variety = random.Random(seed), [0.2, 0.5, 1][seed % 3]
    titles = {item: " ".join(chance.sample("abcdefghijklmno", 3)) for item in range(120)}
    likes = {user: chance.sample(range(120), 30) for user in range(60)}
    model, cosine = alsoliked.fit(likes, catalogue=titles), cosines(titles)
    for ask, asked in ((model.similar_items, [7]), (model.recommend, [])):
        left, picks = {each.item: each.score for each in ask(7, 200)}, []
        first = max(left.values())
        for pick in ask(7, 30, variety=variety):
            top, above = min(first, 2 * max(left.values())), asked + picks[-15:]
            values = {
                item: (1 - variety) * score / top
                - variety * max((cosine(item, each) for each in above), default=0)
                for item, score in list(left.items())[:50]
            }
            assert values[pick.item] == pytest.approx(max(values.values()), abs=1e-5)
            assert pick.score == left.pop(pick.item)
            picks.append(pick.item)
        assert len(picks) == 30


@pytest.mark.parametrize("seed", range(20))
def test_pages_are_parts_of_one_list_which_has_the_same_results(seed):
    model = random_model(seed, 40, 90, 250)
    options = {
        "variety": 0.6,
        **random.Random(seed).choice([{}, {"where": "price>1"}, {"boost": "price"}]),
    }
    for ask, bulk in (
        (
            lambda **more: model.recommend("0", **more),
            lambda **more: model.all_recommendations(users="0", **more),
        ),
        (
            lambda **more: model.similar_items("0", fill=True, **more),
            lambda **more: model.all_similar_items(items="0", fill=True, **more),
        ),
        (model.popular, None),
    ):
        whole = ask(n=200, **options)
        assert sorted(whole, key=str) == sorted(ask(n=200, **options | {"variety": 0}), key=str)
        fillers = [each.score is None for each in whole]
        assert fillers == sorted(fillers)
        for offset, n in ((0, 1), (0, 7), (5, 5), (30, 9)):
            assert ask(n=n, offset=offset, **options) == whole[offset : offset + n]
        assert not bulk or bulk(n=6, offset=2, **options)[2].to_pylist() == ids(whole[2:8])


def test_ids_that_are_names_serve_as_titles():
    likes = {"a": ["red bag", "blue bag", "mug"], "b": ["red bag", "blue bag"], "c": ["mug"]}
    assert ids(alsoliked.fit(likes).similar_items("red bag", variety=0.9)) == ["mug", "blue bag"]
    with pytest.raises(alsoliked.OptionError, match="`variety` goes by the words"):
        alsoliked.fit(FIVE).popular(variety=0.5)
