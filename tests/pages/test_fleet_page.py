from planted import BOLD, SCRIPT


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
