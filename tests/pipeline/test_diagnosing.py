import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from refmodel import (
    InputError,
    diagnose,
    read_fleet,
    simulate,
)


def test_a_table_or_path_in_place_of_a_fleet_or_model_names_the_function_to_call(history):
    with pytest.raises(InputError, match="read_fleet"):
        diagnose(simulate(2, 10).flights)
    with pytest.raises(InputError, match=r"FleetModel\.load"):
        diagnose(history, "fleet.model")


def test_onsets_evidence_and_order(model):
    flights = simulate(24, seed=11, abrupt=1).flights
    table = diagnose(read_fleet(flights), model)
    truth = flights[flights["fault"] != "nominal"].groupby("unit", observed=True).first()
    faulty = table[table["fault"] != "nominal"].set_index("unit")
    assert faulty["fault"].to_dict() == truth["fault"].to_dict()
    assert (faulty["since"] - truth["cycle"]).abs().median() <= 1
    assert faulty["evidence"][faulty["fault"] == "fan"].str.contains(r"SmFan \+").all()
    assert table["fault"][-6:].eq("nominal").all()
    assert table["rul"][:10].is_monotonic_increasing
    assert table.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=0.1)  # A second fault is possible.
    asked = diagnose(read_fleet(flights), model, fault="HPC")
    assert asked["fault"].value_counts().to_dict() == {"other": 12, "hpc": 6, "nominal": 6}
    assert asked["fault"][:6].eq("hpc").all()


@settings(max_examples=8, phases=[Phase.generate])
@given(st.integers(1, 140), st.integers(0, 50))
def test_later_flights_and_other_engines_never_change_a_result(model, last, seed):
    flights = simulate(12, seed=seed, in_service=True).flights
    whole = diagnose(read_fleet(flights), model, each_flight=True)
    early = diagnose(
        read_fleet(flights[(flights["cycle"] <= last) & (flights["unit"] != "SIM-002")]), model, each_flight=True
    )
    expected = whole[(whole["cycle"] <= last) & (whole["unit"] != "SIM-002")].reset_index(drop=True)
    pd.testing.assert_frame_equal(early, expected, atol=1e-6)


def test_rounded_priors_are_rescaled(diagnoser):
    rated = diagnoser.with_priors({"nominal": 0.6666, "fan": 0.1111, "hpc": 0.1111, "hpt": 0.1111})
    assert rated.networks["tan"].prior == pytest.approx([6 / 9, 1 / 9, 1 / 9, 1 / 9])
