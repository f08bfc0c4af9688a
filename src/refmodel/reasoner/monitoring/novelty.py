"""Evidence that fits no known class, and evidence that one bad sensor would explain.

Each fault is a direction of drift, of any size. The misfit is the squared distance to the nearest class, in
units of healthy scatter plus the scatter of that fault's own direction.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from refmodel import parallel
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array

SMOOTHING = 0.4  # Weight of the newest flight.
_FOLDS = 4
_SHAPE_TOLERANCE = 0.02  # Least scatter of a fault's direction, as a share of its size.
_LEAST_SIZE = 0.5  # For that scatter, since a fault of unusual make-up looks smaller than it is.
_DISCOUNT_GAIN = 10.0  # Misfit that freeing one sensor must remove for a flight to count as healthy,
_SUSPECT_GAIN = 25.0  # and for the sensor to be named.
_SENSOR_TOLERANCE = 0.1  # The share of its misfit that a bad sensor may leave unexplained.
_SEEN_ALONE = 3  # Flights.
_FAULT_PRICE = 8.0  # Misfit by which a fault with a bad sensor must beat a bad sensor alone.
NO_SUSPECT = -1


@dataclass(frozen=True)
class Shape:
    """One class, in axes in which healthy scatter is 1 and the class's own is `scatter` x size squared."""

    axes: Array
    signature: Array
    scatter: Array

    def fit_to(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The best size per row, what it leaves unexplained, and the weight of each axis."""
        points, pull = levels @ self.axes, self.signature / (1 + self.scatter)
        size = (points @ pull / max(self.signature @ pull, 1e-12)).clip(0)[:, None]
        return size, points - size * self.signature, 1 / (1 + (size**2 + _LEAST_SIZE**2 * (size > 0)) * self.scatter)

    def misfit(self, levels: np.ndarray) -> np.ndarray:
        _, left, weights = self.fit_to(levels)
        return np.einsum("ij,ij,ij->i", left, left, weights)


@dataclass(frozen=True)
class Misfit:
    misfit: np.ndarray  # As a multiple of the limit.
    distance: np.ndarray  # From healthy, in standard deviations.
    suspect: np.ndarray  # A sensor, then a condition, or NO_SUSPECT.
    drift: np.ndarray  # With each suspect's share removed.


@dataclass(frozen=True)
class Novelty:
    shapes: tuple[Shape, ...]  # Healthy first.
    directions: Array  # How the drift moves when one sensor, or one condition's sensor, reads wrong.
    typical: float
    limit: float

    @staticmethod
    def fit(levels: np.ndarray, labels: np.ndarray, engine: np.ndarray, condition_effects: np.ndarray) -> "Novelty":
        """The limit comes from engines that the shapes were not fitted to."""
        step = len(levels) * levels.shape[1] // 1_000_000 + 1
        levels, labels, fold = (part[::step][labels[::step] >= 0] for part in (levels, labels, engine % _FOLDS))
        sensors = levels.shape[1]
        novelty = Novelty(_shapes(levels, labels), np.vstack([np.eye(sensors), condition_effects]), 0, 1)
        held_out = [np.zeros(1)]
        for number in np.unique(fold):
            known = np.isin(labels, labels[fold != number]) & (fold == number)
            if np.any(labels[fold != number] == 0):
                others = replace(novelty, shapes=_shapes(levels[fold != number], labels[fold != number]))
                held_out.append(others._nearest(levels[known]))
        usual, rare = np.quantile(np.concatenate(held_out), [0.95, 0.995])
        typical = max(usual, chdtri(sensors, 0.02))
        limit = max(1.5 * rare, chdtri(sensors, 1e-6))
        return replace(novelty, typical=float(typical), limit=float(limit))

    def examine(self, levels: np.ndarray, drift: np.ndarray, spans: Timeline) -> Misfit:
        """A fault with a bad sensor is believed only after one of the two has been seen alone.

        Otherwise any new fault that differs from a known one in a single sensor would pass for it.
        """
        misfit = self._nearest(levels)
        left, shape, direction, amount = self._with_bad_sensor(levels, drift, misfit)
        fits, gain = left < self.typical + _SENSOR_TOLERANCE * misfit, misfit - left
        sensor_alone = fits & (shape == 0) & (gain > _DISCOUNT_GAIN)
        blamed = fits & (gain > _SUSPECT_GAIN)
        unhealthy = self.shapes[0].misfit(levels)
        fault_alone = (misfit < self.typical) & (unhealthy > 4 * self.limit)
        alone = spans.total("alone", fault_alone | (sensor_alone & blamed))
        blamed &= sensor_alone | (alone >= _SEEN_ALONE)
        drift = np.where(sensor_alone[:, None], 0, drift)
        both = blamed & ~sensor_alone
        drift[both] -= amount[both, None] * self.directions[direction[both].astype(int)]
        suspect = np.where(blamed, direction, NO_SUSPECT).astype(int)
        return Misfit(
            np.where(blamed, np.minimum(left, self.typical), misfit) / self.limit, np.sqrt(unhealthy), suspect, drift
        )

    def _with_bad_sensor(self, levels: np.ndarray, drift: np.ndarray, misfit: np.ndarray) -> np.ndarray:
        """For rows that fit badly, the best class and direction: misfit, class, direction and amount."""
        result = np.zeros((4, len(levels)))
        result[0] = np.inf
        odd = np.flatnonzero((misfit > _DISCOUNT_GAIN) & (levels.shape[1] > 2))
        for block in parallel.blocks(len(odd), 2**18 // levels.shape[1]):
            rows = odd[block]
            trials = np.array([self._freed(shape, levels[rows], drift[rows]) for shape in self.shapes])
            price = _FAULT_PRICE + _SENSOR_TOLERANCE * misfit[rows]
            best = (trials[:, 0] + price * (np.arange(len(trials)) > 0)[:, None]).argmin(axis=0)
            left, direction, amount = trials[best, :, np.arange(len(rows))].T
            result[:, rows] = left, best, direction, amount
        return result

    def unexplained(self, levels: np.ndarray) -> np.ndarray:
        """The drift that the nearest class leaves over."""
        nearest = np.argmin([shape.misfit(levels) for shape in self.shapes], axis=0)
        left = np.array([shape.fit_to(levels)[1] @ np.linalg.inv(shape.axes) for shape in self.shapes])
        return left[nearest, np.arange(len(levels))]

    def _nearest(self, levels: np.ndarray) -> np.ndarray:
        misfit = self.shapes[0].misfit(levels)
        for shape in self.shapes[1:]:
            rows = np.flatnonzero(misfit > self.typical)
            misfit[rows] = np.minimum(misfit[rows], shape.misfit(levels[rows]))
        return misfit

    def _freed(self, shape: Shape, levels: np.ndarray, drift: np.ndarray) -> np.ndarray:
        """With the best single direction free: the misfit, that direction, and its amount in this flight."""
        size, left, weights = shape.fit_to(levels)
        ways, signature = self.directions @ shape.axes, shape.signature
        length = np.maximum(weights @ signature**2, 1e-12)[:, None]
        overlap = (weights * signature) @ ways.T / length
        reach = np.maximum(weights @ (ways**2).T - overlap**2 * length, 1e-9)

        def amounts(points: np.ndarray) -> np.ndarray:
            return ((weights * points) @ ways.T - overlap * ((weights * points) @ signature)[:, None]) / reach

        amount = amounts(left)
        growth = ((weights * left) @ signature)[:, None] / length
        remaining = (weights * left**2).sum(axis=1)[:, None] - growth**2 * length - amount**2 * reach
        remaining[size + growth - amount * overlap < 0] = np.inf  # A fault cannot run backwards.
        best, rows = remaining.argmin(axis=1), np.arange(len(levels))
        return np.array([remaining[rows, best], best, amounts(drift @ shape.axes)[rows, best]])


def _shapes(levels: np.ndarray, labels: np.ndarray) -> tuple[Shape, ...]:
    healthy, identity = levels[labels == 0], np.eye(levels.shape[1])
    spread = (healthy.T @ healthy + identity * len(identity) / 4) / (len(healthy) + len(identity))
    whiten = np.linalg.inv(np.linalg.cholesky(spread + 1e-4 * identity)).T
    shapes = [Shape(whiten, np.zeros(len(identity)), np.zeros(len(identity)))]
    for label in np.unique(labels[labels > 0]):
        points = levels[labels == label] @ whiten
        mean = points.mean(axis=0)
        size = points @ mean / max(mean @ mean, 1e-12)
        left = points - size[:, None] * mean
        excess, rotation = np.linalg.eigh(left.T @ left / len(left) - identity)
        scatter = excess.clip(0) / max(np.mean(size**2), 1) + _SHAPE_TOLERANCE**2 * (mean @ mean)
        shapes.append(Shape(whiten @ rotation, mean @ rotation, scatter))
    return tuple(shapes)
