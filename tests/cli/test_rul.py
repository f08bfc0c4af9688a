import json

import pandas as pd
import pytest


def test_scores_say_which_labels_they_used(reasoner, flights):
    shown = reasoner("rul evaluate flights.csv --model fleet.model").stdout
    assert "raw" in shown
    assert "capped at" in shown


def test_the_study_has_every_seed_and_its_summary(reasoner, flights):
    study = json.loads(reasoner("rul study flights.csv --test flights.csv --members 5 --format json").stdout)
    seeds = pd.DataFrame(study["seeds"]).pivot(index="seed", columns="information", values="rmse_capped")
    assert set(seeds) == {"none", "pc2", "curves", "diagnosis", "swapped"}
    assert seeds.loc["best"].tolist() == seeds.loc[list("12345")].min().tolist()
    assert study["gains"][0]["rmse_capped_change"] == pytest.approx(seeds["diagnosis"]["bag"] - seeds["none"]["bag"])


def test_a_plan_is_printed_and_written(reasoner, flights):
    reasoner("plan flights.csv --model fleet.model --period 25 --periods 3 --turnaround 30 -o plan.csv")
    table = pd.read_csv("plan.csv")
    assert table["period"].tolist() == [1, 2, 3]
    assert (table["removals_low"] <= table["removals_high"]).all()
    assert table["spares"][0] >= table["removals"][0] > 1
