import numpy as np
import pandas as pd
import pytest

from refmodel import read_fleet, simulate
from refmodel.data import engine
from refmodel.data.baseline import Baseline
from refmodel.data.regimes import Regimes


@pytest.mark.parametrize("levels", [None, (0, 10, 35)])
def test_the_baseline_finds_planted_conditions_and_noise(levels):
    rng = np.random.default_rng(0)
    alt = rng.uniform(10, 35, 3000) if levels is None else rng.choice(levels, 3000) + rng.normal(0, 0.01, 3000)
    unit = np.arange(3000) // 100
    reading = 500 + 3 * alt - 0.1 * alt**2 + rng.normal(0, 2, 30)[unit] + rng.normal(0, 0.5, 3000)
    table = pd.DataFrame(
        {"unit": unit, "cycle": np.arange(3000), "alt": alt, "T": reading, "flat": 1.0, "fault": "nominal"}
    )
    fleet = read_fleet(table)
    baseline = Baseline.fit(fleet)
    residuals = baseline.residuals(fleet.conditions, fleet.sensors)
    assert len(baseline.noise) == len(levels or [0])
    assert baseline.noise[:, 0] == pytest.approx(0.5, rel=0.1)
    assert pd.Series(residuals[:, 0]).groupby(unit).std().mean() == pytest.approx(1, rel=0.1)
    assert not residuals[:, 1].any()


def test_cmapss_has_one_regime_or_six(shared):
    fleets = (read_fleet(shared / f"cmapss/train_FD00{n}.txt.gz") for n in (1, 2))
    assert [len(Regimes.fit(fleet.conditions).centres) for fleet in fleets] == [1, 6]


def test_the_simulator_follows_the_engine_that_it_was_fitted_to(shared):
    points = pd.read_csv(shared / "engine/cycle_points.csv")
    outputs = engine.readings(points.iloc[:, :4].to_numpy(), points.iloc[:, 4:14].to_numpy())
    assert np.median(np.abs(outputs / points[engine.constants()["outputs"]].to_numpy() - 1)) < 0.003


def test_the_simulator_is_seeded_and_says_what_it_is():
    flights = simulate(8, 50, seed=3).flights
    pd.testing.assert_frame_equal(flights, simulate(8, 50, seed=3).flights)
    assert not flights.equals(simulate(8, 50, seed=4).flights)
    fleet = read_fleet(flights)
    assert fleet.simulated
    assert len(fleet.columns()) == 13
    assert np.bincount(fleet.labels[fleet.engines.ends]).tolist() == [2, 2, 2, 2]
