"""Removals and spares over the coming periods, by drawing many futures of the fleet."""

from typing import NamedTuple

import numpy as np

from refmodel import parallel
from refmodel.models.forecast import COVERAGE, TIMES, Forecast
from refmodel.prognostics.survival import Survival

_FUTURES, _MOST_CELLS = 2000, 2**21
_LATE = -5  # The last fifth of the horizon begins at this one of TIMES.
_STEPS = 8  # Per period, at which the engines in the shop are counted.


class Futures(NamedTuple):
    removals: np.ndarray  # Futures x periods.
    in_shop: np.ndarray  # Futures x periods: the most engines that are away at once.
    first: np.ndarray  # Engines x (low, median, high): the periods until each one's removal.
    chance: np.ndarray  # Engines: of a removal within the plan.


def draw_futures(
    forecast: Forecast,
    age: np.ndarray,
    survival: Survival | None,
    period: np.ndarray,
    periods: int,
    turnaround: np.ndarray,
    seed: int,
) -> Futures:
    """`period` is each engine's cycles in one, and `turnaround` its periods in the shop.

    Up to the horizon each engine follows its own forecast, which allows for faults that have not begun. Past the
    horizon it follows `survival`, as does the engine that replaces it.
    """
    from scipy.special import ndtr

    rng, failures = np.random.default_rng(seed), survival.failures if survival else np.inf
    # What was learned from few failures is wrong for all engines alike, so their draws share a part.
    common, share = rng.normal(size=(_FUTURES, 1)), 1 / (1 + 2 * failures)
    away = np.zeros((2, _FUTURES, periods * _STEPS + 1))  # Engines that leave at each step, and that come back.
    first, chance, tails = np.empty((len(age), 3)), np.empty(len(age)), [(1 - COVERAGE) / 2, 0.5, (1 + COVERAGE) / 2]
    for block in parallel.blocks(len(age), _MOST_CELLS // _FUTURES):
        shape = _FUTURES, len(age[block])
        luck = ndtr(np.sqrt(share) * common + np.sqrt(1 - share) * rng.normal(size=shape))
        cycles = _first_life(forecast, block, age[block], survival, luck)
        when = cycles / period[block]
        first[block] = np.quantile(when, tails, axis=0, method="lower").T
        chance[block] = np.mean(when < periods, axis=0)
        while (when < periods).any():
            future, engine = np.nonzero(when < periods)
            for steps, time in zip(away, (when, when + turnaround[block]), strict=True):
                np.add.at(steps, (future, (time[future, engine].clip(max=periods) * _STEPS).astype(int)), 1)
            when += survival.age_at(rng.exponential(size=shape)) / period[block] if survival else np.inf
    left, back = (steps[:, :-1].reshape(_FUTURES, periods, _STEPS) for steps in away)
    in_shop = (np.cumsum((left - back).reshape(_FUTURES, -1), axis=1).reshape(left.shape) + back).max(axis=2)
    return Futures(left.sum(axis=2), in_shop, first, chance)


def _first_life(
    forecast: Forecast, block: slice, age: np.ndarray, survival: Survival | None, luck: np.ndarray
) -> np.ndarray:
    """Futures x engines: the cycles left, at these quantiles."""
    failed_by, horizon = forecast.failed_by[block], forecast.horizon
    inside = np.column_stack([np.interp(own, curve, TIMES) for own, curve in zip(luck.T, failed_by, strict=True)])
    if survival is None:
        return np.where(luck <= failed_by[:, -1], horizon * inside, np.inf)
    # Past the horizon the hazard grows as the fleet's does, from where this engine's own has got to.
    spent = -np.log1p(-failed_by[:, [_LATE, -1]].clip(max=1 - 1e-9))
    usual = survival.hazard(age + horizon) - survival.hazard(age + horizon * TIMES[_LATE])
    frailty = np.maximum(spent[:, 1] - spent[:, 0], 0.01 * np.minimum(usual, 1)) / (usual + 1e-300) + 1e-300
    to_spend = (-np.log1p(-luck.clip(max=1 - 1e-12)) - spent[:, 1]).clip(0)
    later = survival.age_at(survival.hazard(age + horizon) + to_spend / frailty) - age
    return np.where(luck <= failed_by[:, -1], horizon * inside, later)
