"""Condition indicators that are learned from labelled flights: an index per fault, and the scatter of a few sensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.constants import BLOCK, OUTLIER, RAMP_FLIGHTS, RUN
from refmodel.data.indicators.gaps import known_mean
from refmodel.data.indicators.health import Health
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array
from refmodel.names import find

INDEX, SCATTER = "_index", "_scatter"
_MOST_INDICES, _MOST_SCATTERS, _MOST_CANDIDATES = 25, 6, 100  # So that an expert can read them, and they fit quickly.
_KEPT_SEPARATION = 0.99  # Terms are dropped from an index while it keeps this share.
_TERMS_SHOWN = 3


@dataclass(frozen=True)
class Ingredients:
    """What the indicators are made from. Both are flights x sensors."""

    level: np.ndarray
    scatter: np.ndarray | None  # The log of the recent change from flight to flight. None for independent rows.

    def take(self, rows: np.ndarray) -> "Ingredients":
        return Ingredients(self.level[rows], None if self.scatter is None else self.scatter[rows])

    @staticmethod
    def of(
        values: np.ndarray, health: Health | None, to_axes: np.ndarray | None, spans: Timeline | None
    ) -> "Ingredients":
        """From the readings or residuals, or with `health` from the tracker's."""
        if spans is None:
            return Ingredients(values, None)
        values = health.corrected if health else values
        steps = values - spans.previous("last value", values)
        scatter = np.log(_running_mean(spans, "steps", steps**2, 2 / BLOCK) + 1e-200) / 2
        if health is None:
            return Ingredients(values, scatter)
        # A slow fault first passes for wear. Against the level of a while ago it shows sooner.
        change = _running_mean(spans, "now", values, 1 / RUN) - _running_mean(
            spans, "then", health.wear, 1 / RAMP_FLIGHTS
        )
        # Past a plain drift only the direction counts, so that large faults do not drown the small ones.
        length = np.linalg.norm(np.nan_to_num(change) @ to_axes, axis=1, keepdims=True)
        return Ingredients(change / np.hypot(1, length / OUTLIER), scatter)


def _running_mean(spans: Timeline, name: str, values: np.ndarray, weight: float) -> np.ndarray:
    known = ~np.isnan(values)
    total, count = np.hsplit(spans.smooth(name, np.hstack([np.where(known, values, 0), known]), weight), 2)
    return total / np.where(count > 1e-6, count, np.nan)


@dataclass(frozen=True)
class LearnedIndicators:
    """Each is 0 for the typical flight of the first class. An index rises with its fault, in standard deviations."""

    sensors: tuple[str, ...]
    indices: tuple[str, ...]
    centre: Array  # Sensors.
    spread: Array  # Sensors.
    weights: Array  # Sensors x indices, of each sensor in its own standard deviations.
    scattered: tuple[int, ...]  # The sensors whose scatter tells classes apart,
    usual_scatter: Array  # and its usual value for each.

    @staticmethod
    def fit(
        made_from: Ingredients, labels: np.ndarray, classes: Sequence[str], sensors: tuple[str, ...], has_nominal: bool
    ) -> "LearnedIndicators":
        first = labels == labels.min()
        centre = known_mean(made_from.level[first])
        spread = np.sqrt(known_mean((made_from.level - known_mean(made_from.level)) ** 2))
        spread = np.where(spread > 1e-9 * np.abs(centre), spread, 1e300)  # A constant becomes 0.
        standard = (made_from.level - centre) / spread
        found = {}
        first_indexed = int(has_nominal or len(classes) == 2)  # Of two classes, one's index is the other's, negated.
        for label in np.unique(labels)[first_indexed:].tolist():
            if not find(classes[label] + INDEX, sensors):
                found[classes[label] + INDEX] = _discriminant(standard, labels == label)
        best = sorted(found, key=lambda name: -found[name][1])[:_MOST_INDICES]
        names = tuple(name for name in found if name in best and np.count_nonzero(found[name][0]) > 1)
        weights = np.array([found[name][0] for name in names]).reshape(len(names), len(sensors)).T
        if made_from.scatter is None:
            return LearnedIndicators(sensors, names, centre, spread, weights, (), np.zeros(0))
        apart = np.max([_separation(made_from.scatter, labels == own, first) for own in np.unique(labels)], axis=0)
        apart *= [not find(sensor + SCATTER, sensors) for sensor in sensors]
        chosen = sorted(at for at in np.argsort(-apart, kind="stable")[:_MOST_SCATTERS].tolist() if apart[at] > 1)
        usual = known_mean(made_from.scatter[first][:, chosen])
        return LearnedIndicators(sensors, names, centre, spread, weights, tuple(chosen), usual)

    def columns(self, made_from: Ingredients) -> dict[str, np.ndarray]:
        """An index is missing where any of its terms is."""
        standard = (made_from.level - self.centre) / self.spread
        values = np.where(np.isnan(standard) @ (self.weights != 0), np.nan, np.nan_to_num(standard) @ self.weights)
        columns = dict(zip(self.indices, np.ascontiguousarray(values.T), strict=True))
        for at, usual in zip(self.scattered, self.usual_scatter.tolist(), strict=True):
            known = np.full(len(values), np.nan) if made_from.scatter is None else made_from.scatter[:, at]
            columns[self.sensors[at] + SCATTER] = np.maximum(known - usual, -np.log(10))  # A stuck sensor has none.
        return columns

    @property
    def formulas(self) -> dict[str, str]:
        """What each is made of, by name. z() is a sensor in its own standard deviations."""
        words = {
            self.sensors[at] + SCATTER: f"log of the flight-to-flight scatter of {self.sensors[at]}"
            for at in self.scattered
        }
        for name, weights in zip(self.indices, self.weights.T, strict=True):
            terms = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)].tolist()
            words[name] = " ".join(f"{weights[at]:+.3g} z({self.sensors[at]})" for at in terms[:_TERMS_SHOWN])
            words[name] += f" and {len(terms) - _TERMS_SHOWN} more" if len(terms) > _TERMS_SHOWN else ""
        return words


def _separation(values: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Columns: the squared distance between two groups' means, over the sum of their variances."""
    means = [known_mean(values[rows]) for rows in (one, other)]
    variance = sum(known_mean((values[rows] - mean) ** 2) for rows, mean in zip((one, other), means, strict=True))
    return (means[0] - means[1]) ** 2 / (variance + 1e-12)


def _discriminant(standard: np.ndarray, member: np.ndarray) -> tuple[np.ndarray, float]:
    """Fisher's weights for one class against the rest, with as few terms as will do; and how well they separate."""
    weights = np.zeros(standard.shape[1])
    often_known = np.flatnonzero(np.isnan(standard).mean(axis=0) < 0.2)
    used = often_known[
        np.argsort(-_separation(standard, member, ~member)[often_known], kind="stable")[:_MOST_CANDIDATES]
    ]
    values = standard[:, used]
    groups = [values[rows & ~np.isnan(values).any(axis=1)] for rows in (member, ~member)]
    if len(used) < 2 or min(map(len, groups)) < 2:
        return weights, 0.0
    ridge = 1e-6 + (len(used) / sum(map(len, groups))) ** 2  # Few rows cannot pin down many correlations.
    precision = np.linalg.inv(sum(np.cov(group.T, bias=True) for group in groups) / 2 + ridge * np.eye(len(used)))
    shift = groups[0].mean(axis=0) - groups[1].mean(axis=0)
    own, kept = precision @ shift, np.ones(len(used), bool)
    least = _KEPT_SEPARATION * (own @ shift)
    while kept.sum() > 1:
        loss = np.where(kept, own**2 / np.maximum(np.diag(precision), 1e-300), np.inf)
        if own @ shift - loss[drop := loss.argmin()] < least:
            break
        precision -= np.outer(precision[drop], precision[drop]) / precision[drop, drop]
        kept[drop] = False
        own = (precision @ shift) * kept
    separation = max(float(own @ shift), 1e-300)
    weights[used] = own / np.sqrt(separation)
    return weights, separation
