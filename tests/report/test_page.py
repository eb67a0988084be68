"""`compat --format html`, in a headless Chromium."""

import shutil
from pathlib import Path

import pytest

from tests.support import STRING, closed, obj, tool

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.slow
TOOLS = [
    tool(closed(a=STRING), "plain"),
    tool(obj(a=STRING), "open"),
    tool(closed(a={"type": "integer", "minimum": 2**70 + 1}), "bounded"),
    tool(obj(a={"$ref": "#/nowhere"}), "broken"),
]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, as from Debian's package of that name")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, write, cli):
    """Opens the page for some tools. It must load nothing else, and raise no error."""
    pages, requests, errors = [], [], []

    def show(tools=TOOLS, targets="anthropic-strict,openai", **device):
        write("a.json", tools)
        path = write("page.html", cli("compat", "a.json", "-t", targets, "--format", "html").stdout)
        pages.append(page := browser.new_page(offline=True, **device))
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(path.resolve().as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert len(requests) == len(pages) and not errors


def names(page):
    return page.locator("#matrix th[scope=row]").all_text_contents()


def focused(page):
    return page.locator(":focus").get_attribute("aria-label")


def test_search_and_filters(show):
    page = show()
    assert names(page) == ["plain", "open", "bounded", "broken"]
    page.get_by_label("Search").fill("B A.json")
    assert names(page) == ["bounded", "broken"]
    page.get_by_label("Search").fill("")
    page.select_option("#least", label="Any problem")
    assert names(page) == ["open", "bounded", "broken"]
    page.select_option("#target", label="openai")
    assert names(page) == ["bounded", "broken"]
    assert page.text_content("#count") == "2 of 4 tools."


def test_a_cell_shows_findings_evidence_and_the_changed_lines(show):
    page = show()
    page.get_by_label("bounded on anthropic-strict: less enforced").click()
    assert 'anthropic-strict refuses "minimum"' in page.text_content(".finding")
    assert page.get_attribute(".finding a", "href").startswith("https://")
    removed, added = page.locator("del"), page.locator("ins")
    assert removed.text_content().split()[1:] == ['"minimum":', str(2**70 + 1)]
    assert '"description"' in added.text_content()
    left, right = removed.bounding_box(), added.bounding_box()
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_the_keyboard_is_enough(show):
    page = show()
    for key in ["Tab"] * 4 + ["ArrowDown", "ArrowRight"]:
        page.keyboard.press(key)
    assert focused(page) == "open on openai: as is"
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    assert page.get_by_role("dialog", name="open on anthropic-strict").is_visible()
    assert page.text_content(":focus") == "Close"
    page.keyboard.press("Escape")
    assert focused(page) == "open on anthropic-strict: convert"
    page.keyboard.press("Tab")
    assert page.locator("#matrix :focus").count() == 0


def test_statuses_differ_without_colour_and_the_page_follows_the_theme(show):
    light, dark = (show(targets="all", color_scheme=scheme) for scheme in ("light", "dark"))
    assert len(set(light.locator("#matrix button").all_text_contents())) == 4
    background = "getComputedStyle(document.body).backgroundColor"
    assert light.evaluate(background) != dark.evaluate(background)


def test_a_phone_never_scrolls_the_page_sideways(show):
    tools = [*TOOLS, tool(obj(**{"k" * 200: STRING}), "n" * 100)]
    page = show(tools, "all", viewport={"width": 360, "height": 700})
    page.locator("#matrix button.converted").last.click()
    for box in ("html", "#dialog-body"):
        assert page.eval_on_selector(box, "box => box.scrollWidth <= box.clientWidth")


def test_text_stays_text_and_secrets_stay_out(show, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", secret := "9f8Zk2mQ7xLp41Tb")
    text = '</script><!--<img src="x">{{ 1 }}'
    schema = obj(**{text: STRING | {"description": text, "default": secret}, secret: STRING})
    page = show([tool(schema, text) | {"headers": {"X": "hunter2"}}, tool(secret + "x", secret)])
    page.locator("#matrix button").first.click()
    assert names(page)[0] == text and "<!--<img" in page.text_content(".diff")
    assert page.locator("img").count() == 0
    written = Path("page.html").read_text()
    assert secret not in written and "hunter2" not in written


def test_many_tools_are_drawn_in_parts_and_all_are_searched(show):
    page = show([tool(obj(), f"t{n}") for n in range(450)], "anthropic")
    assert len(names(page)) == 200
    page.click("#more")
    assert len(names(page)) == 400 and focused(page).startswith("t200 on")
    page.locator("#matrix button").last.scroll_into_view_if_needed()
    page.get_by_label("t449 on").wait_for()
    page.get_by_label("Search").fill("t449")
    assert names(page) == ["t449"] and page.is_hidden("#more")


def test_a_long_schema_marks_only_what_changed(show):
    fields = {f"p{n}": STRING for n in range(900)} | {"last": {"type": "integer", "minimum": 5}}
    page = show([tool(closed(**fields))], "anthropic-strict")
    page.click("#matrix button")
    assert page.text_content("del").split()[1:] == ['"minimum":', "5"]
    assert page.locator("del").count() == 1
