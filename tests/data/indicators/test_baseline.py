import numpy as np
import pandas as pd
import pytest

from refmodel import read_fleet
from refmodel.data.indicators.baseline import Baseline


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
    residuals = baseline.residuals(fleet.conditions, fleet.sensors).values
    assert len(baseline.noise) == len(levels or [0])
    assert baseline.noise[:, 0] == pytest.approx(0.5, rel=0.1)
    assert pd.Series(residuals[:, 0]).groupby(unit).std().mean() == pytest.approx(1, rel=0.1)
    assert not residuals[:, 1].any()
