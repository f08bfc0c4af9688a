"""Has an engine changed lately, and when? The innovation test of Willsky and Jones (1976).

The Kalman filter runs as if nothing had changed. A candidate change leaves a known pattern in its innovations, so
two running sums per axis give the likelihood of that change for any direction and size. Engines are the last
dimension of every array.
"""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.constants import RAMP_FLIGHTS
from refmodel.data.indicators.kalman import DRIFT, GROWTH, STATES, advance, observe

# One candidate was there from the start. Steps begin on single flights, and ramps at ages that double, up to 256.
START, STEPS, RAMPS = 0, slice(1, 4), slice(4, 10)
CANDIDATES = RAMPS.stop
_IMPOSSIBLE = -1e6  # A log-probability. It is finite, so that it can be subtracted.


@dataclass
class Candidates:
    effect: np.ndarray  # STATES x candidates x axes x engines: what the filter has missed of a change of size 1.
    score: np.ndarray  # Candidates x axes x engines: the size, times its precision.
    information: np.ndarray  # Candidates x axes x engines: that precision.
    log_odds: np.ndarray  # Candidates x engines: against no change, when last weighed.
    peak: np.ndarray  # Candidates x engines: the highest that those odds have been.
    weight: np.ndarray  # Candidates x engines: log of the number of onsets that each stands for.
    age: np.ndarray  # Candidates x engines: flights with readings.
    onset: np.ndarray  # Candidates x engines: a cycle or date.
    alarmed: np.ndarray  # Engines: flights in a row on which some change has been beyond doubt.
    flights: np.ndarray  # Engines: how many they have had, which sets the turns of the ramps.

    @staticmethod
    def new_engine(axes: int) -> "Candidates":
        sums, each = np.zeros((CANDIDATES, axes, 1)), np.zeros((CANDIDATES, 1))
        effect, unborn = np.zeros((STATES, *sums.shape)), each + _IMPOSSIBLE
        return Candidates(
            effect, sums, sums.copy(), unborn, unborn.copy(), unborn.copy(), each, each.copy(), *np.zeros((2, 1), int)
        )

    def begin(self, candidate: np.ndarray, engines: np.ndarray, stamp: np.ndarray, weight: np.ndarray | float) -> None:
        """Let one candidate of each of these engines stand for a change that begins with this flight."""
        own = candidate, slice(None), engines
        self.effect[:, *own] = self.score[own] = self.information[own] = self.age[candidate, engines] = 0
        ramp = (candidate >= RAMPS.start)[:, None]
        self.effect[DRIFT][own], self.effect[GROWTH][own] = np.where(ramp, 1 / RAMP_FLIGHTS, 1), ramp / RAMP_FLIGHTS
        self.peak[candidate, engines] = _IMPOSSIBLE
        self.weight[candidate, engines], self.onset[candidate, engines] = weight, stamp[engines]

    def drop(self, engines: np.ndarray) -> None:
        self.weight[:, engines] = self.log_odds[:, engines] = _IMPOSSIBLE
        self.alarmed[engines] = 0

    def predict(self, elapsed: np.ndarray, stamp: np.ndarray, due: np.ndarray) -> None:
        """Move on to the next flight. For the engines `due`, the least likely step gives way to a new one.

        Ramps take turns like the marks on a ruler: one begins every 8 flights, one every 16, and so on.
        """
        advance(self.effect, elapsed)
        self.begin(STEPS.start + self.log_odds[STEPS, due].argmin(axis=0), due, stamp, 0.0)
        turn = self.flights[due] % 2 ** (CANDIDATES - RAMPS.start + 2)
        stands_for = turn & -turn  # The largest power of two that divides it.
        if (ramp := stands_for >= 4).any():
            rank = np.log2(stands_for[ramp] / 4).astype(int)
            self.begin(RAMPS.start + rank, due[ramp], stamp, np.log(stands_for[ramp]))
        self.flights[due] += 1
        self.age[:, due] += 1

    def update(self, innovation: np.ndarray, gain: np.ndarray, precision: np.ndarray) -> None:
        """Take in what `KalmanFilter.update` was given, and what it returned."""
        expected = observe(self.effect)
        self.effect -= gain[:, None] * expected
        self.score += expected * (precision * innovation)
        expected *= expected
        expected *= precision
        self.information += expected
