"""The error of approximate noisy-OR, against the exact method on groups just past its limit."""

import time

import numpy as np

from refmodel.reasoner.reference.noisy_or import exact
from refmodel.reasoner.reference.particles import sampled


def group(rng, modes, faults, monitors=20):
    """Indicting monitors that a few planted faults explain; with none, nothing explains them well."""
    trips = np.zeros((monitors, modes))
    for row in trips:
        row[rng.choice(modes, 3, replace=False)] = rng.uniform(0.5, 0.95, 3)
        row[rng.integers(faults or modes)] = rng.uniform(0.5, 0.95)
    trips = trips[:, trips.any(axis=0)]
    return 10 ** rng.uniform(-4, -1.5, trips.shape[1]), trips, rng.uniform(0.001, 0.03, monitors)


if __name__ == "__main__":
    for faults in (1, 3, 0):
        rng, errors, seconds = np.random.default_rng(faults), [], []
        for modes in (15, 30, 60) * 4:
            problem, started = group(rng, modes, faults), time.perf_counter()
            approximate = sampled(*problem)[0]
            seconds.append(time.perf_counter() - started)
            errors.append(np.abs(approximate - exact(*problem)[0]).max())
        print(f"{faults} planted faults: largest error {max(errors):.4f}, {np.median(seconds):.2f} s")
