"""Data with a known truth, and slow but plain answers to check against."""

from itertools import product

import numpy as np
import pandas as pd


def tree_table(rows=4000, parents=(-1, 0, 0, 1, 1, 2), seed=0, empty=0.0):
    """Three-state features drawn from a TAN with these parents."""
    rng = np.random.default_rng(seed)
    y, columns = rng.integers(3, size=rows), []
    for parent in parents:
        own = np.where(rng.random(rows) < 0.4, y, rng.integers(3, size=rows))
        columns.append(own if parent < 0 else np.where(rng.random(rows) < 0.6, columns[parent], own))
    codes = np.where(rng.random((len(parents), rows)) < empty, -1, columns)
    X = pd.DataFrame({f"x{n}": pd.Categorical.from_codes(c, list("abc")) for n, c in enumerate(codes)})
    return X, pd.Series(np.array(["nominal", "fan", "hpc"])[y], name="fault")


def enumerated(spec, evidence, at_most_one=False):
    """Each mode's marginal and P(no mode), by summing over every set of modes. None if the evidence is impossible."""
    priors = {name: mode["prior"] for name, mode in spec["failure_modes"].items()}
    worlds = np.array([w for w in product((0, 1), repeat=len(priors)) if sum(w) <= 1 or not at_most_one])
    weights = np.prod(np.where(worlds, list(priors.values()), 1 - np.array(list(priors.values()))), axis=1)
    for name, state in evidence.items():
        monitor = spec["monitors"][name]
        alarm = monitor["false_alarm"]
        quiet, tripped = np.full(len(worlds), 1.0 - alarm), np.full(len(worlds), float(alarm))
        for mode, detection in monitor["detects"].items():
            trips = worlds[:, list(priors).index(mode)] * ((detection - alarm) / (1 - alarm) if alarm < 1 else 0)
            quiet, tripped = quiet * (1 - trips), tripped + quiet * trips
        weights = weights * {0: quiet, 1: tripped, -1: 1}[state]
    return (weights @ worlds / weights.sum(), weights[0] / weights.sum()) if weights.sum() > 0 else None


def random_spec(modes, monitors, links, seed, prior=0.02):
    rng = np.random.default_rng(seed)
    return {
        "failure_modes": {f"f{mode}": {"prior": prior} for mode in range(modes)},
        "monitors": {
            f"m{monitor}": {
                "false_alarm": round(rng.uniform(0.005, 0.05), 3),
                "detects": {f"f{mode}": round(rng.uniform(0.5, 0.95), 2) for mode in rng.choice(modes, links, False)},
            }
            for monitor in range(monitors)
        },
    }


def monitor_flights(spec, rows, seed):
    """Flights drawn from a reference model. Half are healthy."""
    rng = np.random.default_rng(seed)
    fault = pd.Series(np.where(rng.random(rows) < 0.5, "nominal", rng.choice(list(spec["failure_modes"]), rows)))
    states = {
        name: (rng.random(rows) < fault.map(monitor["detects"]).astype(float).fillna(monitor["false_alarm"])).astype(
            int
        )
        for name, monitor in spec["monitors"].items()
    }
    return pd.DataFrame({"unit": np.arange(rows) // 50, "cycle": np.arange(rows) % 50 + 1, **states, "fault": fault})


def with_truth(results, flights):
    """Per-flight results beside the simulator's labels."""
    truth = flights[["unit", "cycle", "fault"]].astype({"unit": str, "fault": str}).rename(columns={"fault": "true"})
    truth["faulty_for"] = (truth["true"] != "nominal").groupby(truth["unit"]).cumsum()
    return results.merge(truth, on=["unit", "cycle"])
