import numpy as np
import pytest
from planted import judged

from refmodel import DataNote, simulate
from refmodel.data.simulation.recordings import recordings


@pytest.mark.parametrize("phase", ["Phase=CRUISE", "auto", None])
def test_recordings_give_the_diagnoses_of_their_cruise_means(diagnoser, phase):
    flights = simulate(16, seed=201).flights
    shuffled = recordings(flights).sample(frac=1, random_state=0)
    assert np.mean(judged(shuffled, diagnoser, phase=phase)["fault"] == judged(flights, diagnoser)["fault"]) >= 0.99


def test_a_flight_without_cruise_is_unknown_evidence(diagnoser):
    samples = recordings(simulate(4, 50, seed=202, faulty=0).flights, without_cruise=0.1)
    cruised = samples.groupby(["unit", "cycle"], observed=True)["phase"].agg(lambda phases: "cruise" in set(phases))
    with pytest.warns(DataNote, match="no steady cruise"):
        table = judged(samples.drop(columns="phase"), diagnoser)
    assert (table["fault"] == "unknown").tolist() == (~cruised).tolist()
