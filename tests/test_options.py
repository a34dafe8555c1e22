"""Each option is declared once, and Python, the command line and HTTP all agree with that."""

import doctest
import inspect
from typing import Literal, get_args, get_origin, get_type_hints

import click
import pyarrow
import pytest
from support import BOOKS, FIVE_FILE, LIBRARY, ROOT

import alsoliked
import alsoliked.spark
from alsoliked.cli.program import COMMANDS
from alsoliked.options.entry import by_name
from alsoliked.options.evaluation import CUT_OPTIONS, SECONDS, SPLIT_OPTIONS
from alsoliked.options.queries import (
    BULK_DEFAULTS,
    QUERIES,
    QUERY_OPTIONS,
    WIDE,
    options_of,
)
from alsoliked.options.reading import READ_OPTIONS
from alsoliked.options.settings import FIT_OPTIONS, LOG, SETTINGS, TASK_MEMORY, THREADS
from alsoliked.options.signatures import ALL_OPTIONS
from alsoliked.server.openapi import description

Model, spark = alsoliked.Model, alsoliked.spark
MEASURING = {name: QUERY_OPTIONS[name] for name in ("n", "repeats")} | SPLIT_OPTIONS
ON_SPARK = READ_OPTIONS | SETTINGS | by_name(TASK_MEMORY)
BULK = {
    Model.all_recommendations: options_of("recommend"),
    Model.recommendation_blocks: options_of("recommend"),
    Model.all_similar_items: options_of("similar_items"),
    Model.similar_item_blocks: options_of("similar_items"),
    spark.recommend: options_of("recommend") | ON_SPARK,
    spark.similar_items: options_of("similar_items") | ON_SPARK,
    spark.similar_users: options_of("similar_users") | ON_SPARK,
}
BULK = {function: options | by_name(WIDE) for function, options in BULK.items()}
FUNCTIONS = {
    alsoliked.fit: FIT_OPTIONS,
    alsoliked.load: by_name(THREADS, LOG, READ_OPTIONS["erasures"]),
    alsoliked.evaluate: FIT_OPTIONS | MEASURING | CUT_OPTIONS | by_name(QUERY_OPTIONS["method"]),
    alsoliked.tune: FIT_OPTIONS | MEASURING | by_name(SECONDS),
    Model.update: READ_OPTIONS | by_name(SETTINGS["kinds"], SETTINGS["ignore"]),
    Model.forget: by_name(READ_OPTIONS["erasures"]),
    Model.info: {},
    Model.save: {},
    **{getattr(Model, name): options_of(name) for name in QUERIES},
    **BULK,
}
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: each.__qualname__)


def choices_in(hint):
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(choice for member in get_args(hint) for choice in choices_in(member))


def hints_of(function):
    return get_type_hints(function, localns={"pa": pyarrow})


def test_every_public_function_is_held_against_its_options():
    methods = {each for name, each in vars(Model).items() if not name.startswith("_")}
    exported = [getattr(module, name) for module in (alsoliked, spark) for name in module.__all__]
    assert set(FUNCTIONS) == methods | set(filter(inspect.isfunction, exported))


@each_function
def test_a_signature_has_its_options_with_their_defaults_and_choices(function):
    parameters, hints = inspect.signature(function).parameters, hints_of(function)
    subjects = {"text"} if function is Model.search else set()  # The words that it looks for.
    assert parameters.keys() & ALL_OPTIONS.keys() == FUNCTIONS[function].keys() | subjects
    assert not [each for each in parameters.values() if each.kind is each.VAR_KEYWORD]
    for name, option in FUNCTIONS[function].items():
        default = BULK_DEFAULTS.get(name, option.default) if function in BULK else option.default
        is_searched = function is alsoliked.tune and name in SETTINGS
        assert parameters[name].default in ((default, ...) if is_searched else (default,))
        assert choices_in(hints[name]) == getattr(option.kind, "choices", ())


@each_function
def test_a_docstring_has_each_parameter_and_an_example(function):
    described = {line.split(":")[0].strip() for line in function.__doc__.splitlines()}
    assert inspect.signature(function).parameters.keys() - {"self"} <= described
    assert ">>> " in function.__doc__


@pytest.mark.parametrize(
    "function",
    [each for each in FUNCTIONS if "spark" not in each.__module__],
    ids=lambda each: each.__qualname__,
)
def test_a_docstrings_example_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    names = {name: getattr(alsoliked, name) for name in alsoliked.__all__}
    names["model"] = alsoliked.fit(FIVE_FILE)
    names["model"].save("library.model")
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, "example", None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_every_type_that_a_call_returns_is_exported():
    waiting = [hints_of(function)["return"] for function in FUNCTIONS]
    waiting.append(get_type_hints(Model.__init__)["tuning"])
    ours = set()
    while waiting:
        hint = waiting.pop()
        waiting += get_args(hint)
        kind = get_origin(hint) or hint
        if getattr(kind, "__module__", "").startswith("alsoliked") and kind not in ours:
            ours.add(kind)
            waiting += get_type_hints(kind).values()
    assert alsoliked.LikeMindedUser in ours
    assert {kind.__name__ for kind in ours} <= set(alsoliked.__all__)


def command_options(name):
    (command,) = [each for each in COMMANDS if each.name == name.replace("_", "-")]
    return {each.name for each in command.params if isinstance(each, click.Option)}


@pytest.mark.parametrize("name", QUERIES)
def test_the_three_doors_take_the_same_options_for_a_query(name):
    python = inspect.signature(getattr(Model, name)).parameters.keys() - {"self"}
    described = description(False)["paths"]["/" + name.replace("_", "-")]["get"]["parameters"]
    http = {"text" if each["name"] == "q" else each["name"] for each in described}
    assert http == python
    assert command_options(name) & QUERY_OPTIONS.keys() - {"wide"} == python & QUERY_OPTIONS.keys()


@pytest.mark.parametrize(
    "function", [alsoliked.fit, alsoliked.evaluate, alsoliked.tune, Model.update, Model.forget]
)
def test_a_command_takes_the_options_of_its_function(function):
    extra = command_options(function.__name__) & ALL_OPTIONS.keys() ^ FUNCTIONS[function].keys()
    # These are for `load` and for Spark, which a command also stands for.
    assert extra <= {"log", "task_memory", "threads"} - FUNCTIONS[function].keys()


@pytest.fixture(scope="module")
def library():
    return alsoliked.fit(LIBRARY, catalogue=BOOKS)


SUBJECTS = {"recommend": "M001", "similar_items": "Emma", "similar_users": "M001", "search": "a"}
SUBJECTS |= {"audience": "Emma"}


@pytest.mark.parametrize("name", [*SUBJECTS, "popular"])
@pytest.mark.parametrize("option", QUERY_OPTIONS)
def test_an_option_changes_the_answer_or_is_refused(library, name, option):
    def ask(**options):
        subjects = [SUBJECTS[name]] if name in SUBJECTS else []
        return getattr(library, name)(*subjects, **options).to_dict()["results"]

    first, second = (each.get("item") or each["user"] for each in ask()[:2])
    unusual = {
        "n": 3,
        "offset": 1,
        "only": [first],
        "exclude": [first],
        "category": "Drama",
        "where": "category=Drama",
        "boost": {second: 100},
        "variety": 0.9,
        "attributes": "category",
        "wide": True,
        "fill": name != "recommend",
        "recent": False,
        "reasons": 1,
        "repeats": "include",
        "method": "users",
    }[option]
    if option not in options_of(name):
        with pytest.raises(alsoliked.OptionError, match=f"`{option}` does not apply to {name}"):
            ask(**{option: unusual})
    elif option in ("fill", "recent") and name != "popular":
        # They act on the popular items that fill a list, so this needs a short one.
        short = alsoliked.fit(LIBRARY, min_shared=1000)
        ask = getattr(short, name)
        usual = {"fill": True} if option == "recent" else {}
        assert ask(SUBJECTS[name], **usual | {option: unusual}) != ask(SUBJECTS[name], **usual)
    else:
        assert ask(**{option: unusual}) != ask()


@pytest.mark.parametrize(
    "option", sorted(options_of("explain").keys() - {"n", "offset", "fill", "recent"})
)
def test_an_option_changes_an_explanation(library, option):
    best, second = (each.item for each in library.recommend("M001", 2))
    unusual = {
        "only": second,
        "exclude": best,
        "category": "Drama",
        "where": "category=Drama",
        "boost": {second: 100},
        "variety": 1,
        "repeats": "include",
        "method": "users",
    }[option]
    assert library.explain("M001", second, **{option: unusual}) != library.explain("M001", second)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.popular(ofset=1), "Did you mean offset"),
        (lambda model: model.popular(n=True), "whole number"),
        (lambda model: model.popular(n=[1]), "whole number"),
        (lambda model: model.popular(recent=None), "true or false"),
        (lambda model: model.update({"a": ["b"]}, trend=1), "To change `trend`, fit again"),
        (lambda model: alsoliked.fit(FIVE_FILE, skip_bad_rows="no"), "true or false"),
    ],
)
def test_a_wrong_keyword_or_value_is_named(five, call, message):
    five.popular(n=1)  # Equal to True, and kept.
    with pytest.raises(alsoliked.OptionError, match=message):
        call(five)


def test_a_missing_argument_is_still_pythons_own_error(five):
    with pytest.raises(TypeError, match="item"):
        five.similar_items()


def test_a_weight_is_read_only_where_the_whole_text_is_no_item():
    model = alsoliked.fit({"u": ["a", "x"], "v": ["a=2", "y"]})
    assert [each.item for each in model.recommend(basket=["a=2"], fill=False)] == ["y"]
    assert model.recommend(basket=["a=3"], fill=False)[0].score == 3
    assert "'b=3'" in model.recommend(basket=["b=3"]).notices[0]
