"""Remaining life on C-MAPSS: python benchmarks/remaining_life.py [FOLDER]

FOLDER holds NASA's files, as `reasoner fetch cmapss` leaves them; the default is $REFMODEL_DATA/cmapss.
Prints both horizons and both losses for every subset, then held-out training engines of FD004 beside the baseline.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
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


def held_out(path):
    fleet, table, ours, theirs = read_fleet(path), post_recipe.read(path), [], []
    for fold in range(5):
        held = fleet.engine % 5 == fold
        ours.append(forecasts(learn(fleet.take(~held), Settings(horizon=125)), fleet.take(held)))
        theirs.append(post_recipe.fit(table[~held], seeds=1)(table[held]).clip(0, 125))
    true = pd.concat(ours)["true"].clip(upper=125).to_numpy()
    errors = rmse(pd.concat(ours)["rul"].to_numpy(), true), rmse(np.concatenate(theirs), true)
    print("\nFD004, every flight of held-out engines, capped at 125: RMSE {:.2f}; baseline {:.2f}".format(*errors))


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataNote)
    data = Path(sys.argv[1]) if sys.argv[1:] else Path(os.environ["REFMODEL_DATA"], "cmapss")
    test_sets(data)
    held_out(next(data.glob("train_FD004*")))
