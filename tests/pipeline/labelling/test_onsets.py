import numpy as np
import pytest
from planted import NO_LIFE, judged

from refmodel import DataNote, learn, read_fleet, simulate
from refmodel.pipeline.labelling.onsets import from_findings


def test_findings_alone_come_close_to_true_labels():
    made, test = simulate(90, seed=203, maintenance=True), simulate(90, seed=204).flights
    with pytest.warns(DataNote, match="model-labelled"):
        found = learn(
            read_fleet(made.flights.drop(columns=["fault", "rul"]), findings=made.findings, events=made.events)
        )
    tables = [judged(test, model) for model in (found, learn(read_fleet(made.flights, events=made.events), NO_LIFE))]
    inferred, true = (np.mean(table["fault"] == table["true"]) for table in tables)
    assert found.model_labelled
    assert inferred >= true - 0.02


def test_inferred_labels_agree_with_the_planted_ones():
    made = simulate(60, seed=212, maintenance=True)
    true = read_fleet(made.flights).labels
    inferred = from_findings(
        read_fleet(made.flights.drop(columns="fault"), findings=made.findings, events=made.events)
    ).labels
    assert np.mean(inferred < 0) < 0.1
    assert np.mean(inferred[inferred >= 0] == true[inferred >= 0]) > 0.96
