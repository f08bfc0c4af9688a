from refmodel import diagnose, read_fleet, simulate


def test_alerts_keep_to_their_budget(diagnoser):
    healthy = read_fleet(simulate(400, seed=210, faulty=0).flights)
    assert diagnose(healthy, diagnoser, each_flight=True, alert_budget=1)["alert"].mean() <= 0.002
    table = diagnose(read_fleet(simulate(20, seed=211, faulty=1).flights), diagnoser, alert_budget=1)
    assert table["alert"].all()
