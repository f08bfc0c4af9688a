import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import weibull_min

from refmodel.models.forecast import TIMES, Forecast


@given(st.floats(1, 6), st.floats(20, 300), st.floats(0, 1))
def test_every_figure_follows_from_the_one_distribution(shape, scale, doubt):
    life = weibull_min(shape, scale=scale)
    forecast = Forecast.of(100, life.cdf(100 * TIMES)[None])
    assert forecast.fails_within(37)[0] == pytest.approx(life.cdf(37), abs=0.02)
    assert forecast.quantile(0.5)[0] == pytest.approx(min(life.median(), 100), abs=0.5)
    doubted = forecast.doubted(np.array([doubt]))
    (low,), (high,) = doubted.interval()
    assert 0 <= low <= doubted.rul[0] <= high <= 100 + 1e-9
    assert (doubted.fails_within(high)[0] if high < 100 else 1) - doubted.fails_within(low)[0] >= 0.9 - 1e-9
