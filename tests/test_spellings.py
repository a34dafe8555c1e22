"""E-mail addresses are one id in any case, and other ids are if the caller says so."""

import pytest
from serving import Service
from support import answers, sizes

import alsoliked

SLIPS = [
    ("Asha", "Dune"),
    ("Asha", "Emma"),
    ("asha", "Hamlet"),
    ("Ben", "Dune"),
    ("\uff22en.", "DUNE"),
]
MAILS = [("Jon@Example.org", "Mug"), ("jon@example.org", "Tray"), ("ida@example.org", "Mug")]


def test_near_twins_are_kept_apart_and_shown():
    with pytest.warns(alsoliked.Notice) as notices:
        assert sizes(SLIPS) == (4, 4, 5)
    users, items = (str(each.message) for each in notices)
    assert "(2 in all): 'Asha' and 'asha'" in users and "`ignore_case`" in users
    assert "'Dune' and 'DUNE'" in items
    with pytest.warns(alsoliked.Notice, match="'Asha' and 'asha'.*fit again"):
        alsoliked.fit(SLIPS[:2]).update(SLIPS[2:3])


def test_ignore_case_keeps_the_commonest_spelling_and_lasts(tmp_path):
    alsoliked.fit(SLIPS, ignore_case=True, catalogue={"dune": "Sand"}).save(tmp_path / "model")
    model = alsoliked.load(tmp_path / "model").update(
        [("ASHA", "emma."), ("Cai", "dune")], overlap="keep"
    )
    assert [model.info()[name] for name in ("users", "items", "likes")] == [3, 3, 5]
    assert model.popular()[0][:3] == ("Dune", "Sand", 3)
    assert model.recommend("BEN", exclude="hamlet") == model.recommend("Ben", 1)
    with pytest.raises(alsoliked.OptionError, match="fit again"):
        alsoliked.fit(MAILS).update(MAILS, ignore_case=True)


def test_an_address_is_one_id_in_any_case():
    model = alsoliked.fit(MAILS)
    assert model.similar_users("JON@example.ORG")[0].union == 2
    assert answers(alsoliked.fit(MAILS[:1]).update(MAILS[1:])) == answers(model)


@pytest.mark.parametrize(
    ("data", "user", "options"),
    [(MAILS, "JON@example.org", {}), (SLIPS, "ASHA", {"ignore_case": True})],
)
def test_an_erasure_holds_for_every_spelling(data, user, options, tmp_path):
    record = tmp_path / "erasures"
    with pytest.warns(alsoliked.Notice, match="new record"):
        model = alsoliked.fit(data, **options).forget(user, erasures=record)
    assert model.update(data, overlap="keep").info()["users"] == 1
    assert alsoliked.fit(data, erasures=record, **options).info()["users"] == 1


@pytest.mark.filterwarnings("ignore:Some")
def test_without_ignore_case_an_erasure_spares_the_twin():
    model = alsoliked.fit(SLIPS).forget("Asha").update(SLIPS)
    assert model.recommend("asha", repeats="only")[0].item == "Hamlet"
    assert model.info()["users"] == 3


def test_a_model_with_one_address_in_two_cases_forgets_both(monkeypatch):
    with monkeypatch.context() as patch, pytest.warns(alsoliked.Notice):
        patch.setattr("alsoliked.likes.events.respelled", lambda ids, codes, *_: (ids, codes))
        model = alsoliked.fit(MAILS)
    assert [each.info()["users"] for each in (model, model.forget("jon@example.org"))] == [3, 1]


def test_the_log_is_searched_in_every_spelling(tmp_path, cli):
    path = tmp_path / "model"
    alsoliked.fit(SLIPS, ignore_case=True).save(path)
    with Service(path) as service:
        service.tell(("Cy", "Dune"))
        service.put("/hidden", params={"item": "LATER"})
        service.delete("/hidden", params={"item": "Later"})
        assert not service.ids("/hidden")
    assert alsoliked.load(path).recommend("cy")[0].score
    assert cli("forget", path, "--user", "CY").status == 0
    assert not alsoliked.load(path).recommend("Cy")[0].score


def test_an_erasure_of_one_exact_address_still_bars_its_posted_events(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("alsoliked.likes.erasures.is_address", lambda text: False)
        alsoliked.fit(MAILS).forget("Jon@Example.org").save(tmp_path / "model")
    with Service(tmp_path / "model") as service:
        assert service.tell(("Jon@Example.org", "Mug", None, "2024-01-01")).json()["erased"] == 1


def test_many_ids_are_compared_by_their_hashes_first(monkeypatch):
    expected = answers(alsoliked.fit(SLIPS + MAILS, ignore_case=True))
    monkeypatch.setattr("alsoliked.likes.spellings._MANY", 0)
    assert answers(alsoliked.fit(SLIPS + MAILS, ignore_case=True)) == expected
    with pytest.warns(alsoliked.Notice, match="'Asha' and 'asha'"):
        assert sizes(SLIPS[:3] + MAILS)[0] == 4
