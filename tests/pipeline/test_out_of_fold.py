from dataclasses import replace

import numpy as np
import pandas as pd
from planted import NO_LIFE

from refmodel import (
    diagnose,
    read_fleet,
    simulate,
)
from refmodel.pipeline import learning, model_choice


def test_a_held_out_engines_labels_do_not_change_its_diagnosis(monkeypatch):
    fleet = read_fleet(simulate(16, 60, seed=2).flights)
    first = fleet.engine % learning.FOLDS == 0
    monkeypatch.setattr(model_choice, "folds_of", lambda fleet, folds, seed: fleet.engine % folds)
    relabelled = replace(fleet, labels=np.where(first, 3 - fleet.labels, fleet.labels))
    tables = [diagnose(flights, settings=NO_LIFE, each_flight=True) for flights in (fleet, relabelled)]
    pd.testing.assert_frame_equal(tables[0][first], tables[1][first])
    assert not tables[0][~first].equals(tables[1][~first])
