"""Noisy-OR marginals for groups too large to solve exactly.

Monitors are taken one at a time. Once it is settled which cause was the first to trip a monitor, the modes are
independent again, so each particle is just a vector of probabilities. Particles branch on every possible first
cause, and Fearnhead and Clifford's rule thins them: heavy branches stay exact, and light ones are sampled.
"""

import numpy as np

from refmodel.errors import ImpossibleEvidence

_PARTICLES, _MOST_CELLS = 20_000, 4_000_000  # Fewer particles where there are many modes, to bound the memory.
_LOOK_AHEAD_POWER = 0.7  # Below 1, since the look-ahead is rough and must not thin out a branch on its own.
_LEAST_TRIP_CHANCE = 0.02  # Added in the look-ahead, since a cause not yet found may still explain a monitor.


def sampled(prior: np.ndarray, trips: np.ndarray, leak: np.ndarray) -> tuple[np.ndarray, float]:
    """Marginals and ln P(all indict), from the arguments of `noisy_or.exact`. The answer is the same on every run."""
    most = int(np.clip(_MOST_CELLS // len(prior), 500, _PARTICLES))
    rng = np.random.default_rng(0)
    # A mode that many monitors point to is asked first, and its monitors come first, so it is found early.
    merit = np.log(prior) + np.log1p(trips / (leak + trips @ prior)[:, None]).sum(axis=0)
    rank = np.argsort(-merit, kind="stable")
    trips = trips[:, rank]
    particles = prior[None, rank]
    weights = np.ones(1)
    log_evidence = 0.0
    monitors = np.argsort((trips > 0).argmax(axis=1), kind="stable")
    for step, monitor in enumerate(monitors):
        linked = np.flatnonzero(trips[monitor])
        chance, before = trips[monitor, linked], particles[:, linked]
        causes = np.column_stack([before * chance, np.full(len(before), leak[monitor])])
        branches = weights[:, None] * causes
        branches[:, 1:] *= np.cumprod(1 - causes[:, :-1], axis=1)
        total = branches.sum()
        if not total > 0:
            raise ImpossibleEvidence
        outlook = _look_ahead(particles, trips[monitors[step + 1 :]], leak[monitors[step + 1 :]], linked).ravel()
        kept, weights = _thinned(branches.ravel() / total * outlook, most, rng.random())
        weights = weights / outlook[kept]
        parent, cause = np.divmod(kept, causes.shape[1])
        unnoticed = before * (1 - chance) / np.maximum(1 - before * chance, 1e-300)
        order = np.arange(len(linked)) - cause[:, None]
        particles = particles[parent]
        particles[:, linked] = np.select([order < 0, order == 0], [unnoticed[parent], 1], before[parent])
        log_evidence += np.log(total)
    return (weights @ particles / weights.sum())[np.argsort(rank)], log_evidence


def _look_ahead(particles: np.ndarray, trips: np.ndarray, leak: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """A rough guess at how well each branch will explain the monitors to come. It only steers the thinning."""
    tripped = -np.expm1(-(particles @ trips.T)) + leak + _LEAST_TRIP_CHANCE
    score = np.tile(np.log(tripped).sum(axis=1, keepdims=True), len(linked) + 1)
    for cause, mode in enumerate(linked):
        own = np.flatnonzero(trips[:, mode])
        score[:, cause] += np.log(np.maximum(trips[own, mode] / tripped[:, own], 1)).sum(axis=1)
    return np.exp(np.maximum(_LOOK_AHEAD_POWER * (score - score.max()), -50))


def _thinned(weights: np.ndarray, most: int, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """Fearnhead and Clifford's resampling: the branches that are kept, and their new weights."""
    if np.count_nonzero(weights) <= most:
        return np.flatnonzero(weights), weights[weights > 0]
    heavy = np.zeros(len(weights), bool)
    while True:
        level = weights[~heavy].sum() / (most - heavy.sum())
        if not heavy.sum() < (weights > level).sum() < most:
            break
        heavy = weights > level
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(np.minimum(weights / level, 1)) + offset), prepend=0))
    return kept, np.maximum(weights[kept], level)
