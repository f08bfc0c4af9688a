"""What can move an engine's readings off their course: a known fault, or one bad input."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.constants import UNLEARNED_SCATTER
from refmodel.data.indicators.signatures import Signatures, unit_length
from refmodel.data.indicators.wear import Wear

# A Gaussian as three points, by Gauss and Hermite's rule: where they lie, in deviations, and their weights.
_POINTS, _WEIGHTS = np.array([0, -np.sqrt(3), np.sqrt(3)]), np.array([4, 1, 1]) / 6


@dataclass(frozen=True)
class Causes:
    """Directions in the axes. Those of known faults come first, then the inputs: each sensor, and each condition.

    A mode whose faults scatter widely has three directions, and any other has one.
    """

    direction: np.ndarray  # Causes x axes, of unit length. Zero for a cause that moves nothing.
    share: np.ndarray  # Modes x their directions: the share of a mode's faults that go each way.
    input_effect: np.ndarray  # Inputs x axes: of reading one deviation too high.
    may_shift: np.ndarray  # (up, down) x inputs: false where such a shift could not be told from a known fault,
    # or from any fault, as with a single sensor.

    @property
    def faults(self) -> int:
        """How many of the directions belong to known faults."""
        return self.share.shape[1]

    @staticmethod
    def of(wear: Wear, signatures: Signatures, condition_effects: np.ndarray) -> "Causes":
        widest = signatures.scatter[:, 0]
        wide = np.linalg.norm(widest, axis=1) > UNLEARNED_SCATTER
        mode, point = np.nonzero(wide[:, None] | (_POINTS == 0))
        faults = unit_length((signatures.direction[mode] + _POINTS[point, None] * widest[mode]) @ wear.to_axes)
        share = (mode == np.arange(len(wide))[:, None]) * np.where(wide[mode], _WEIGHTS[point], 1)

        effect, sensors = np.vstack([wear.to_axes, condition_effects @ wear.to_axes]), len(wear.to_axes)
        # A condition whose whole scatter moves the sensors by less than their noise can explain nothing.
        matters = np.append(np.ones(sensors, bool), np.linalg.norm(effect[sensors:], axis=1) > 1)
        inputs = unit_length(effect) * matters[:, None]
        likeness = inputs @ faults.T
        distinct = [(sign * likeness).max(axis=1, initial=0) < 1 - UNLEARNED_SCATTER**2 for sign in (1, -1)]
        return Causes(np.vstack([faults, inputs]), share, effect, distinct & matters & (sensors > 1))
