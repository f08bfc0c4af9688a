import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from refmodel.data.timeline import Timeline


@given(st.lists(st.integers(1, 70), min_size=1, max_size=5), st.integers(0, 99))
def test_running_values_match_pandas(lengths, seed):
    engine = np.repeat(np.arange(len(lengths)), lengths)
    values = np.random.default_rng(seed).normal(size=len(engine))
    timeline, by_engine, series = Timeline(engine), pd.Series(values).groupby(engine), pd.Series(values)
    np.testing.assert_allclose(timeline.total("", values), by_engine.cumsum())
    np.testing.assert_array_equal(timeline.previous("", values), by_engine.shift())
    np.testing.assert_array_equal(
        timeline.hold("", values, values > 0), series.where(values > 0).groupby(engine).ffill()
    )
    streaks = (series > 0).groupby([engine, np.cumsum(values <= 0)]).cumsum()
    np.testing.assert_array_equal(timeline.streak("", values[:, None] > 0)[:, 0], streaks)


def test_a_long_run_in_pieces_equals_one_pass():
    values = np.random.default_rng(0).normal(size=(20_000, 1))
    expected = pd.Series([0, *values[:, 0]]).ewm(alpha=0.01, adjust=False).mean()[1:]
    np.testing.assert_allclose(Timeline(np.zeros(20_000, int)).smooth("", values, 0.01)[:, 0], expected, atol=1e-12)
