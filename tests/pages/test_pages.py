import shutil
from pathlib import Path

import pytest

from refmodel import ReferenceModel, simulate
from refmodel.data.writing import write_table

BOLD = "<b>fan</b>"
SCRIPT = "</script><img src=x onerror=alert(1)>"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any console error or network request."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or trouble.append(r.url))

    def visit(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield visit
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    page.close()
    assert trouble == []


@pytest.fixture
def flights(reasoner):
    made = simulate(24, seed=51, maintenance=True, abrupt=1)
    table = made.flights.astype({"fault": str, "unit": str}).replace({"fan": BOLD, "SIM-002": SCRIPT})
    write_table(table, "flights.csv")
    write_table(made.events, "events.csv")


def test_the_fleet_page(reasoner, flights, visit):
    reasoner("report flights.csv --events events.csv -o fleet.html")
    page = visit("fleet.html")
    engines = page.locator("#fleet tbody button")
    assert engines.count() == 24
    assert SCRIPT in engines.all_inner_texts()
    page.get_by_role("button", name="Engine", exact=True).press("Enter")
    assert engines.all_inner_texts()[-2:] == ["SIM-023", "SIM-024"]
    page.get_by_role("searchbox").fill(BOLD)
    assert 0 < engines.count() <= 6
    engines.last.press("Enter")
    assert page.inner_text("#engine") == f"Engine {engines.last.inner_text()}"
    assert page.inner_text("#verdict").startswith(BOLD)
    assert BOLD in page.locator("#beliefs .legendtext").all_text_contents()
    assert "wash" in page.locator("#beliefs .annotation-text").all_text_contents()
    page.get_by_role("slider").press("Home")
    page.get_by_role("slider").press("ArrowRight")
    assert page.inner_text("#flight") == "Flight 2"
    assert page.inner_text("#verdict").startswith("nominal")
    page.get_by_role("button", name="Data").click()
    page.select_option("#colouring", "PC2")
    assert page.locator("#paths .trace.scatter").count() == 24
    assert page.locator("#correlations .hm").count() == 1
    assert page.locator("main b, main img").count() == 0


def test_the_review_page_saves_what_apply_reads(reasoner, flights, visit):
    draft = (Path(__file__).parents[1] / "fixtures/format-1/engine.yaml").read_text()
    Path("draft.yaml").write_text(draft.replace("fan:", f'"{BOLD}":'))
    reasoner("review draft.yaml flights.csv --events events.csv -o review --folds 3")
    page = visit("review/review.html")
    proposals = page.locator(".proposal")
    assert page.evaluate("() => [...document.images].map((image) => image.naturalWidth > 0)") == [True, True]
    proposals.nth(0).get_by_label("Reject").press("Space")
    proposals.last.get_by_label("Accept").check()
    for summary in page.locator("summary").all():
        summary.click()
    page.wait_for_function(f"() => document.querySelectorAll('.js-plotly-plot').length === {proposals.count()}")
    assert BOLD in page.inner_text("main")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    download.value.save_as("review/proposals.yaml")
    reasoner("apply draft.yaml review/proposals.yaml -o new.yaml")
    spec = ReferenceModel.load("new.yaml").spec
    assert spec.rejected == [proposals.nth(0).locator("h3").inner_text()]
    assert [change.partition(" [")[0] for change in spec.changes] == [proposals.last.locator("p").first.inner_text()]


def test_the_alert_plot_and_a_reference_models_page(reasoner, flights, visit):
    reasoner("evaluate flights.csv --events events.csv --folds 3 --plot alerts.html")
    assert visit("alerts.html").locator(".trace.scatter").count() == 3
    reasoner("report --method w -o fleet.html")
    page = visit("fleet.html")
    assert "simulated" in page.inner_text("header")
    assert page.locator("#life-part").is_hidden()
