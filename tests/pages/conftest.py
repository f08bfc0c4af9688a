import shutil
from pathlib import Path

import pytest
from planted import BOLD, SCRIPT

from refmodel import simulate
from refmodel.data.io.writing import write_table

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
