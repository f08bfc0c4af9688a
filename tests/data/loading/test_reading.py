from refmodel import read_fleet, simulate


def test_a_column_that_counts_flights_is_not_evidence():
    flights = simulate(3, 30).flights
    roles = read_fleet(flights.assign(left=500 - flights["cycle"])).roles
    assert roles == read_fleet(flights).roles
