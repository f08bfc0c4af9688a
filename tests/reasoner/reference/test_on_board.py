import pandas as pd
import pytest
from planted import by_reference, lasting_reports, random_spec

from refmodel import ReferenceModel


def test_flights_carry_over_as_in_a_table():
    spec = random_spec(9, 14, 2, seed=2)
    table = lasting_reports(spec, 3, 20, seed=0).query("unit == 2")
    log = pd.DataFrame({"unit": [2], "cycle": [15], "kind": ["repair"]})
    expected = by_reference(table, spec, log, method="w").filter(regex="^p_f").to_numpy()
    reasoner = ReferenceModel.from_dict(spec).on_board()
    for (_, flight), row in zip(table.iterrows(), expected, strict=True):
        for monitor in spec["monitors"]:
            reasoner.report(monitor, flight[monitor])
        assert reasoner.next_flight(repaired=flight["cycle"] == 15).to_numpy() == pytest.approx(row)


def test_a_group_starts_from_the_last_flights_belief():
    reasoner, chances = ReferenceModel.turbofan().on_board(), []
    for repaired in (False, False, "oil_leak", False):
        chances.append(reasoner.report("oil_level_low", "fail")[0].ranking["oil_leak"])
        reasoner.next_flight(repaired)
    assert chances[0] < 0.2 < 0.9 < chances[1] < chances[2]
    assert chances[3] == pytest.approx(chances[0])
