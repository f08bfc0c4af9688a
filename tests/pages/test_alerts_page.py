def test_the_alert_plot_and_a_reference_models_page(reasoner, flights, visit):
    reasoner("evaluate flights.csv --events events.csv --folds 3 --plot alerts.html")
    assert visit("alerts.html").locator(".trace.scatter").count() == 3
    reasoner("report --method w -o fleet.html")
    page = visit("fleet.html")
    assert "simulated" in page.inner_text("header")
    assert page.locator("#life-part").is_visible()
