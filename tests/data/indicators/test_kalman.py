"""The tracker's small filters against one plain Kalman filter with full matrices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import pump

from refmodel import read_fleet
from refmodel.data.indicators.changes import RAMPS, STEPS, Candidates
from refmodel.data.indicators.constants import RAMP_FLIGHTS, WEAR_FLIGHTS
from refmodel.data.indicators.kalman import KalmanFilter, observe
from refmodel.data.timeline import Memory


def textbook(wear, readings, elapsed, noise, change=None):
    """State: level, rate, drift and growth of every sensor. `change` is (flight, covariance added to that state)."""
    sensors = len(wear.rate)

    def in_sensors(*variances):
        return (
            np.kron(np.eye(len(variances)), wear.from_axes.T)
            @ np.diag(np.concatenate(variances))
            @ np.kron(np.eye(len(variances)), wear.from_axes)
        )

    zero = np.zeros(sensors)
    x = np.concatenate([zero, wear.rate @ wear.from_axes, zero, zero])
    P = in_sensors(wear.level_variance, wear.rate_variance, zero, zero)
    Q = in_sensors(wear.walk_variance, wear.rate_variance / WEAR_FLIGHTS, zero, zero)
    H = np.kron([[1, 0, 1, 0]], np.eye(sensors))
    for flight, (y, dt, r) in enumerate(zip(readings, elapsed, noise, strict=True)):
        F = np.kron([[1, dt, 0, 0], [0, 1, 0, 0], [0, 0, 1, dt], [0, 0, 0, 1]], np.eye(sensors))
        x, P = F @ x, F @ P @ F.T + dt * Q
        if change and change[0] == flight:
            P = P + np.kron(change[1], in_sensors(np.ones(sensors)))
        K = P @ H.T @ np.linalg.inv(H @ P @ H.T + in_sensors(r))
        x, P = x + K @ (y - H @ x), P - K @ H @ P
    return x.reshape(4, sensors)


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(0, 25), st.booleans())
def test_a_candidate_gives_the_filter_that_expected_a_change_at_its_onset(pumps, seed, onset, ramp):
    wear, rng, spread = pumps.indicators.health.wear, np.random.default_rng(seed), 30.0
    readings, elapsed = rng.normal(0, 3, (30, 6)), rng.integers(1, 4, 30).astype(float)
    kalman, candidates, slot = (
        KalmanFilter.new_engine(wear),
        Candidates.new_engine(6),
        RAMPS.start if ramp else STEPS.start,
    )
    for flight, reading in enumerate(readings):
        kalman.predict(wear, elapsed[[flight]])
        candidates.predict(elapsed[[flight]], np.zeros(1), np.zeros(0, int))
        if flight == onset:
            candidates.begin(np.array([slot]), np.array([0]), np.zeros(1), 0.0)
        innovation = (reading @ wear.to_axes)[:, None] - observe(kalman.mean)
        candidates.update(innovation, *kalman.update(innovation, np.ones(1)))
    size = candidates.score[slot] / (candidates.information[slot] + 1 / spread)
    ours = (kalman.mean + candidates.effect[:, slot] * size)[..., 0] @ wear.from_axes
    shape = np.array([0, 0, 1, 1]) / RAMP_FLIGHTS if ramp else np.array([0, 0, 1, 0])
    expected = textbook(wear, readings, elapsed, np.ones((30, 6)), (onset, spread * np.outer(shape, shape)))
    assert ours == pytest.approx(expected, abs=1e-8)


def test_a_healthy_engines_level_is_the_textbook_filters(pumps):
    flights, memory, wear = pump(50, 300).query("cycle % 7 != 0"), Memory(), pumps.indicators.health.wear
    evidence = pumps.read(read_fleet(flights, like=pumps.roles), memory)
    noise = np.ones((len(flights), 6))
    noise[:2] += wear.level_variance  # The first two flights cannot be screened for spikes, and count for less.
    expected = textbook(wear, evidence.residuals.values, np.diff(flights["cycle"], prepend=1), noise)
    assert memory.after["health.filter mean"][0] @ wear.from_axes == pytest.approx(expected, abs=0.02)
    assert evidence.health.wear[-1] == pytest.approx(expected[0], abs=0.05)
