import numpy as np
import pandas as pd
import pytest
from airline_like import airline_scores
from planted import NO_LIFE, SIGNATURES, lasting_reports, random_spec

from refmodel import ReferenceModel, diagnose, learn, read_fleet
from refmodel.models import moves


def test_learned_signatures_are_written_as_an_expert_would(pumps, tmp_path):
    pumps.to_reference().save(tmp_path / "m.yaml")
    for name, signature in ReferenceModel.load(tmp_path / "m.yaml").spec.signatures.items():
        written = [moves.amount(signature.get(sensor, 0.0)) * 5.1 for sensor in "abcdef"]  # Readings are near 510.
        assert written == pytest.approx(SIGNATURES[name], abs=0.8)


def test_columns_of_pass_and_fail_become_monitors():
    true = random_spec(3, 4, 1, seed=1)
    table = lasting_reports(true, 60, 100, seed=0, most=1)
    learned = learn(read_fleet(table, categorical=list(true["monitors"])), NO_LIFE).to_reference().spec.monitors
    for name, monitor in true["monitors"].items():
        assert learned[name].detects == pytest.approx(monitor["detects"], abs=0.05)
        assert learned[name].false_alarm == pytest.approx(monitor["false_alarm"], abs=0.01)


def test_an_exported_model_does_as_well_as_the_learned_one(shared):
    folder = shared / "airline"
    logs = {name: folder / f"history_{name}.csv" for name in ("events", "findings")}
    model = learn(read_fleet(folder / "history.csv.gz", **logs))
    new = read_fleet(folder / "new.csv.gz", like=model.roles, events=folder / "new_events.csv")
    learned, exported = (
        [*airline_scores(diagnose(new, own, each_flight=True), pd.read_csv(folder / "new_truth.csv.gz")).values()]
        for own in (model, model.to_reference())
    )
    assert np.abs(np.subtract(learned, exported)).max() <= 3
