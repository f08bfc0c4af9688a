from pathlib import Path

from planted import BOLD, FIXTURES

from refmodel import ReferenceModel


def test_the_review_page_saves_what_apply_reads(reasoner, flights, visit):
    draft = (FIXTURES / "engine.yaml").read_text()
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
