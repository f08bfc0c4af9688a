"""Running statistics of the sensors and health factors. Each uses a flight and the earlier ones alone."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.gaps import known_mean
from refmodel.prognostics.history import History
from refmodel.prognostics.pca import EndOfLifePCA

_MOST_SENSORS = 24  # Each gives three features; this bounds the ensemble's width.
_LAST_CYCLES = 60  # Of a life, on which the PCA is fitted; fewer where lives are shorter than twice that.
_FIRST_FLIGHTS = 20  # Their mean is the level from which an engine's drift is measured.


@dataclass(frozen=True)
class Features:
    sensors: tuple[int, ...]  # Those that change most towards failure.
    pca: EndOfLifePCA

    @staticmethod
    def fit(history: History) -> "Features":
        life = history.life[history.lives.run]
        remaining = life - history.age
        late = remaining <= max(min(_LAST_CYCLES, np.nanmedian(life) / 2), np.nanquantile(remaining, 0.05))
        change = known_mean(history.residuals[late] ** 2)
        sensors = np.sort(np.argsort(-change, kind="stable")[: np.clip(np.count_nonzero(change), 1, _MOST_SENSORS)])
        return Features(tuple(sensors.tolist()), EndOfLifePCA.fit(history.residuals[late]))

    def running(self, history: History, rows: np.ndarray, horizon: float) -> np.ndarray:
        """Rows x features: age, and each sensor's running mean, deviation and slope."""
        values = history.residuals[:, self.sensors]
        time = history.age[:, None] / horizon
        known = ~np.isnan(values)
        values = np.where(known, values, 0)

        def total(name: str, terms: np.ndarray) -> np.ndarray:
            return history.lives.at(rows).total(name, np.add.reduceat(terms, np.append(0, rows[:-1] + 1), dtype=float))

        count = total("count", known)
        count[count == 0] = np.nan
        terms = {"y": values, "yy": values**2, "t": time * known, "tt": time**2 * known, "ty": time * values}
        y, yy, t, tt, ty = (total(name, term) / count for name, term in terms.items())
        slope = (ty - t * y) / (tt - t**2 + 1e-4)
        return np.hstack([time[rows], y, np.sqrt((yy - y**2).clip(0)), slope])

    def second_component(self, history: History, rows: np.ndarray) -> np.ndarray:
        """Rows x 2: PC2 and its running mean."""
        value, seen = self.pca.project(history.residuals)[:, 1], history.seen
        total, count = history.lives.total("pc2", np.column_stack([value, seen]))[rows].T
        return np.column_stack([np.where(seen, value, np.nan)[rows], total / np.maximum(count, 1)])


def levels(scores: np.ndarray, rise: np.ndarray, history: History, rows: np.ndarray) -> np.ndarray:
    """Rows x features: each factor's smoothed level and drift, and the share of `rise` (rows x factors) made so far."""
    lives, seen = history.lives, history.seen[:, None]
    weighted = np.hstack([scores * seen, seen])
    early = lives.total("first", weighted * (lives.total("flights", seen) <= _FIRST_FLIGHTS))[rows]
    sums = [early, *(lives.smooth(f"level {weight}", weighted, weight)[rows] for weight in (0.2, 0.05))]
    first, fast, slow = (part[:, :-1] / np.where(part[:, -1:] > 1e-12, part[:, -1:], np.nan) for part in sums)
    used = [
        (part * rise).sum(axis=1) / ((rise**2).sum(axis=1) + 1e-9) for part in (fast - first, slow - first, fast - slow)
    ]
    return np.column_stack([fast, slow, fast - first, slow - first, *used])
