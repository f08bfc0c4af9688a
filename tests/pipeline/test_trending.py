import re

import numpy as np
import pytest
from planted import each_flight, printed_table, pump

from refmodel import InputError, ReferenceModel, read_fleet, trend


def test_wear_and_drift_are_the_planted_ones_and_the_evidence_is_the_same_number(pumps):
    flights = pump(140, 600, leak=(500, 1))
    flights.loc[99, "b"] = -999
    table = trend(read_fleet(flights, like=pumps.roles), pumps).set_index("cycle")
    assert table["a_wear"][490] - table["a_wear"][40] == pytest.approx(450 * 0.004, abs=0.8)
    assert table.loc[520:, ["a_drift", "e_drift", "f_drift"]].mean().tolist() == pytest.approx([6, -3, 0], abs=0.6)
    assert (table["a_wear"] + table["a_drift"]).to_numpy() == pytest.approx(table["a_residual"])
    assert table.query("discarded != ''")["discarded"].to_dict() == {100: "b"}
    assert np.isnan(table["b_drift"][100])
    assert table["b_residual"][100] < -1000
    quoted = re.findall(r"(\w) (\S+) \(", each_flight(flights, pumps).loc[600, "evidence"])
    assert [float(value) for _, value in quoted] == pytest.approx(
        [table[f"{s}_drift"][600] for s, _ in quoted], abs=0.051
    )
    assert len(quoted) == 3


def test_the_command_prints_or_writes_a_row_per_flight(pumps, reasoner):
    pumps.save("pumps.model")
    pump(141, 20).assign(date="2026-03-31").to_csv("flights.csv", index=False)
    table = printed_table(reasoner("trend flights.csv --model pumps.model --format csv"))
    assert list(table)[:6] == ["unit", "cycle", "date", "a_residual", "a_wear", "a_drift"]
    assert len(table) == 20
    assert "Wrote" in reasoner("trend flights.csv --model pumps.model -o trend.xlsx").stderr


def test_a_model_without_a_baseline_has_no_trend():
    model = ReferenceModel.from_dict({"failure_modes": {"f": {"prior": 0.1}}, "monitors": {"m": {"false_alarm": 0}}})
    with pytest.raises(InputError, match="a trend needs a baseline"):
        trend(read_fleet(pump(142, 5), conditions="load"), model)
