"""Diagnosis of fleets like an operator's: REFMODEL_DATA=FOLDER python benchmarks/operator_fleet.py [FIRST_SEED]

It learns from findings on two engines per fault. Then it learns N-CMAPSS from one engine per fault.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from airline_like import airline_scores, fleet

from refmodel import DataNote, Settings, diagnose, learn, read_fleet

DATA = Path(os.environ["REFMODEL_DATA"])
VARIANTS = {"as learned": {}, "4 x the dirt": {"dirt": 4}, "4 x as long": {"flights": 1600}}


def airline(name):
    return [
        pd.read_csv(DATA / f"airline/{name}{end}")
        for end in (".csv.gz", "_truth.csv.gz", "_events.csv", "_findings.csv")
    ]


def learned(flights, _, events, findings):
    return learn(read_fleet(flights, events=events, findings=findings))


def scored(model, flights, truth, events, _):
    return airline_scores(
        diagnose(read_fleet(flights, like=model.roles, events=events), model, each_flight=True), truth
    )


def one_engine_per_fault(nasa, seed):
    rng, cause = np.random.default_rng(seed), nasa.labels[nasa.engines.ends]
    training = np.isin(nasa.engine, [rng.choice(np.flatnonzero(cause == label)) for label in np.unique(cause)])
    test = nasa.take(~training)
    found = diagnose(test, learn(nasa.take(training), Settings(remaining_life=False)), each_flight=True)["fault"]
    clear = test.engines.total("", test.labels > 0) >= 20
    named = (found == np.array(test.classes)[test.labels])[clear].mean()
    return {"named": 100 * named, "FP": 100 * found[test.labels == 0].isin(test.faults).mean()}


def summary(rows):
    return pd.DataFrame(rows).agg(["mean", "min", "max"]).round(2).to_string()


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataNote)
    first = int(sys.argv[1]) if sys.argv[1:] else 30_000
    print("airline", pd.Series(scored(learned(*airline("history")), *airline("new"))).round(2).to_string(), sep="\n")
    models = {seed: learned(*fleet(seed, 140, 2)) for seed in range(first, first + 10, 2)}
    for title, options in VARIANTS.items():
        rows = [scored(model, *fleet(seed + 1, 100, 10, 20, **options)) for seed, model in models.items()]
        print(f"\nFive simulated fleets, {title}", summary(rows), sep="\n")
    nasa = read_fleet(DATA / "ncmapss/fan_hpc_hpt.csv")
    print("\nN-CMAPSS, 30 draws", summary([one_engine_per_fault(nasa, first + draw) for draw in range(30)]), sep="\n")
