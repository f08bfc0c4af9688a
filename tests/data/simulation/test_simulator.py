import numpy as np
import pandas as pd

from refmodel import read_fleet, simulate


def test_the_simulator_is_seeded_and_says_what_it_is():
    flights = simulate(8, 50, seed=3).flights
    pd.testing.assert_frame_equal(flights, simulate(8, 50, seed=3).flights)
    assert not flights.equals(simulate(8, 50, seed=4).flights)
    fleet = read_fleet(flights)
    assert fleet.simulated
    assert len(fleet.columns()) == 13
    assert np.bincount(fleet.labels[fleet.engines.ends]).tolist() == [2, 2, 2, 2]
