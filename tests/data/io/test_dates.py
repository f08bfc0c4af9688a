import pytest


@pytest.mark.parametrize(
    "form", ["2026-03-{}", "{}/03/2026", "3/{}/2026", "{}.03.2026", "{} Mar 2026", "2026-03-{} 08:30"]
)
def test_dates_order_the_flights(read, form):
    rows = [f"A,{form.format(day)},{day},nominal" for day in (20, 9, 14)]
    fleet = read("\n".join(["unit,cycle,x,fault", *(row.replace("-9", "-09") for row in rows)]))
    assert fleet.sensors[:, 0].tolist() == [9, 14, 20]
    assert fleet.cycle.tolist() == [1, 2, 3]
    assert fleet.shown(fleet.stamp)[0].startswith("2026-03-09")
