"""Remaining life on C-MAPSS: python benchmarks/remaining_life.py [FOLDER]

FOLDER holds NASA's files, as `reasoner fetch cmapss` leaves them; the default is $REFMODEL_DATA/cmapss.
Prints both horizons and both losses for every subset, then FD004 beside the post's recipe.
"""

import os
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
import post_recipe

from refmodel import DataNote, Settings, learn, read_fleet
from refmodel.data.loading.true_life import with_truth
from refmodel.pipeline.evaluation.life_scores import forecasts, score
from refmodel.prognostics.scores import rmse

SHOWN = ["rmse_capped", "s_score_capped", "rmse_raw", "s_score_raw", "coverage", "coverage_last_30", "width"]


def test_sets(folder):
    for horizon in (125, 150):
        for loss in ("squared", "nasa"):
            tables = {}
            for subset in ("FD001", "FD002", "FD003", "FD004"):
                model = learn(read_fleet(next(folder.glob(f"train_{subset}*"))), Settings(horizon=horizon, loss=loss))
                test = with_truth(read_fleet(next(folder.glob(f"test_{subset}*")), like=model.roles))
                tables[subset] = forecasts(model, test, last_only=True).assign(unit=lambda t, s=subset: s + t["unit"])
            tables["all"] = pd.concat(tables.values())
            scores = pd.DataFrame({name: score(table, last_only=True) for name, table in tables.items()}).T[SHOWN]
            print(f"\nHorizon {horizon}, {loss} loss\n{scores.astype(float).round(2).to_string()}", flush=True)


def beside_the_post(folder, seeds=5):
    """Both with the same number of seeds, scored at each test engine's last flight and timed from the files."""
    paths = [next(folder.glob(f"{part}_FD004*")) for part in ("train", "test")]
    began = time.perf_counter()
    model = learn(read_fleet(paths[0]), Settings(horizon=125, members=seeds))
    ours = forecasts(model, with_truth(read_fleet(paths[1], like=model.roles)), last_only=True)
    between = time.perf_counter()
    training, test = map(post_recipe.read, paths)
    theirs = post_recipe.fit(training, seeds)(test).clip(0, 125)[test["rul"] == 0]
    print(f"\nFD004 with {seeds} seeds, capped at 125")
    runs = ("refmodel", ours["rul"].to_numpy(), between - began), ("the post", theirs, time.perf_counter() - between)
    for name, predicted, seconds in runs:
        print(f"{name}: RMSE {rmse(predicted, ours['true'].clip(upper=125).to_numpy()):.2f} in {seconds:.0f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataNote)
    data = Path(sys.argv[1]) if sys.argv[1:] else Path(os.environ["REFMODEL_DATA"], "cmapss")
    test_sets(data)
    beside_the_post(data)
