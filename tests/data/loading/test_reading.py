import numpy as np
import pandas as pd
import pytest

from refmodel import InputError, read_fleet, simulate


def test_a_column_that_counts_flights_is_not_evidence():
    flights = simulate(3, 30).flights
    roles = read_fleet(flights.assign(left=500 - flights["cycle"])).roles
    assert roles == read_fleet(flights).roles


def test_unix_seconds_are_times_and_not_cycles():
    table = pd.DataFrame({"unit": 1, "cycle": 1_700_000_000 + 3600 * np.arange(5), "x": np.arange(5) ** 2 / 3})
    assert read_fleet(table, conditions="none", run_to_failure=True).rul.tolist() == [4, 3, 2, 1, 0]
    with pytest.raises(InputError, match="Unix times"):
        read_fleet(table.assign(rul=7), conditions="none")
