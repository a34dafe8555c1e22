"""The page, in a real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import Service
from support import EXPORTS, FIVE, ROOT, needs

import alsoliked

MARKUP = "<img src=x onerror=alert(1)> & co/#?"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(program, "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def service(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "model"
    alsoliked.fit(FIVE, catalogue={"Ulysses": MARKUP}).save(path)
    with Service(path) as running:
        yield running


@pytest.fixture
def page(browser, service):
    page, faults = browser.new_page(base_url=str(service.base_url)), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url)
    )
    yield page
    page.close()
    assert not faults


def test_from_search_to_the_arithmetic_by_keyboard_alone(page):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Popular items")
    page.keyboard.press("/")
    page.keyboard.type("dun")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    expect(page.locator("h3")).to_have_text(["Dune"])
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h3")).to_have_text(["Emma", "Persuasion", MARKUP])
    expect(page.get_by_role("img", name="2 in common, 1 only the first")).to_be_visible()
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("2 \u00f7 4 = 0.500")).to_be_visible()
    assert page.locator("main img").count() == 0


def test_a_persons_picks_and_similar_people(page):
    page.goto("/#/people")
    page.get_by_role("link", name="Asha").click()
    expect(page.get_by_text("Because they liked Emma and Dune")).to_be_visible()
    expect(page.locator("section:last-child h3")).to_have_text(["Ben", "Eli", "Cai"])


def test_the_baskets_picks_follow_it_and_its_address_can_be_shared(page, browser):
    page.goto("/#/basket")
    page.get_by_role("button", name="In basket: Dune").click()
    expect(page.locator("section:last-child h3").first).to_have_text("Emma")
    page.get_by_role("button", name="In basket: Emma").click()
    expect(page.get_by_text("Because the basket holds Emma and Dune")).to_be_visible()
    other = browser.new_page()
    other.goto(page.url)
    expect(other.locator("section:first-child h3")).to_have_text(["Dune", "Emma"])


@pytest.mark.parametrize(
    ("view", "text"),
    [
        ("", "3 people"),
        ("item?id=Ulysses", "Liked by 2 people"),
        ("item?id=Nope", "There is no item 'Nope'"),
        ("person?id=Cai", "3 likes so far"),
        ("person?id=New", "A newcomer"),
        ("basket?item=Dune&q=u", "Liked by 3 people"),
        ("data", "jaccard"),
    ],
)
def test_every_view_fits_a_phone(page, view, text):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"/#/{view}")
    expect(page.locator("main")).to_contain_text(text)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def assert_shown(page, model, path, *views_and_texts):
    model.save(path)
    with Service(path) as service:
        for view, text in views_and_texts:
            page.goto(f"{service.base_url}#/{view}")
            expect(page.locator("main")).to_contain_text(text)


def test_views_are_not_called_likes(page, tmp_path):
    assert_shown(
        page,
        alsoliked.fit(EXPORTS / "events-with-types.csv"),
        tmp_path / "model",
        ("person?id=6200", "Because of 5100 (purchase) and 5101 (view)"),
        ("person?id=6200", "Own history (view): 1 event"),
        ("item?id=5101", "In the histories of 3 people"),
        ("people", "1 like of 2 items"),
    )


def test_words_and_the_settings_of_similar_items_are_shown(page, tmp_path):
    settings = {"catalogue": ROOT / "examples" / "six-books.csv", "related": {"shrinkage": 1}}
    assert_shown(
        page,
        alsoliked.fit(FIVE, text=0.5, **settings),
        tmp_path / "model",
        ("person?id=Asha", "Because they liked Emma (words in common: austen)"),
        ("item?id=Sanditon", "Described alike"),
        ("item?id=Emma", "(4 + 1 shrinkage) = 0.400"),
        ("data", "related shrinkage"),
    )


def test_the_page_asks_for_the_key(page, five, tmp_path):
    five.save(tmp_path / "model")
    with Service(tmp_path / "model", key="secret") as locked:
        page.goto(str(locked.base_url))
        for key, text in (("wrong", "not right"), ("secret", "Popular items")):
            page.get_by_label("Key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(text)
