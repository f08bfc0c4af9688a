import numpy as np
import pytest
from planted import judged

from refmodel import Settings, diagnose, learn, read_fleet, simulate


def test_a_fault_left_out_of_training_reads_unknown(diagnoser):
    model = learn(read_fleet(simulate(60, seed=206, faults=["hpc", "hpt"]).flights), Settings(members=5))
    flights = simulate(40, seed=207, faults=["fan"], faulty=1).flights
    table = judged(flights, model).query("faulty_for >= 10")
    unknown = table[table["fault"] == "unknown"]
    assert len(unknown) >= 0.8 * len(table)
    assert unknown["evidence"].str.contains("SmFan").mean() > 0.9
    assert unknown["rul"].isna().all()
    assert np.mean(judged(simulate(100, seed=208).flights, diagnoser)["fault"] == "unknown") <= 0.01


@pytest.mark.parametrize("fault", ["T48=2", "T50=-2", "T2=2", "T48=stuck"])
def test_one_bad_sensor_is_a_suspect_and_not_a_module_fault(diagnoser, fault):
    table = diagnose(read_fleet(simulate(60, seed=209, faulty=0, sensor_fault=fault).flights), diagnoser)
    assert table["fault"].isin(["fan", "hpc", "hpt"]).mean() <= 0.1
    assert table["suspect_sensor"].eq(fault.partition("=")[0]).mean() >= 0.9
