import json
from pathlib import Path

import pandas as pd
import pytest


def test_evaluate_as_json_and_as_a_plot(reasoner, flights):
    results = json.loads(reasoner("evaluate flights.csv --folds 2 --format json --plot alerts.html").stdout)["results"]
    assert {(r["features"], r["fault"], r["method"]) for r in results} >= {("all", "all", "tan"), ("all", "fan", "nb")}
    confusion = pd.DataFrame(results[-1]["confusion"]).T
    assert results[-1]["fp"] == pytest.approx(
        100 * confusion.loc["nominal", "fan":"hpt"].sum() / confusion.loc["nominal"].sum()
    )
    assert results[-1]["fn"] == pytest.approx(100 * confusion["nominal"][1:].sum() / confusion[1:].to_numpy().sum())
    assert '"false_alerts"' in Path("alerts.html").read_text(encoding="utf-8")
