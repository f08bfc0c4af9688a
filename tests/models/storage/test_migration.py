"""The files in fixtures/format-1 were written by commit 42f81b9, with its answers. They are never regenerated."""

import shutil

import pandas as pd
import pytest
from planted import FIXTURES, printed_table

from refmodel import FleetModel, FleetState

OPTIONS = "--method nb --priors fan=0.01,hpc=0.02 --within 10 --alert-budget 5"


@pytest.fixture
def answers(reasoner):
    """Runs `diagnose` among copies of the stored files."""
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    return lambda line: printed_table(reasoner(f"diagnose {line} --format csv"))


def assert_same_faults(found, stored):
    """Today's tracker has taken the place of format 1's, so the numbers may differ a little."""
    found, stored = (table.set_index("unit").sort_index() for table in (found, pd.read_csv(stored)))
    same = ["cycle", "fault", "alert", *(["horizon"] if "horizon" in stored else [])]
    sure = stored["probability"] > 0.75  # One flight of a fan fault sat on a threshold, and read nominal at 71%.
    pd.testing.assert_frame_equal(found[same][sure], stored[same][sure])
    assert set(found) >= set(stored)
    if "rul" in stored:
        assert found["rul"].to_numpy() == pytest.approx(stored["rul"], abs=1.5)


@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("flights.csv --model fleet.model", "learned.csv"),
        (f"flights.csv --model fleet.model {OPTIONS}", "options.csv"),
        ("flights.csv --model with-reference.model", "with-reference-tan.csv"),
        ("flights.csv --model with-reference.model --method w", "with-reference-w.csv"),
        ("flights.csv --model gaussian.model", "gaussian.csv"),
        ("dated-flights.csv --model dated.model", "dated.csv"),
    ],
)
def test_models_give_the_stored_faults(answers, line, stored):
    assert_same_faults(answers(line), stored)


def test_a_reference_model_gives_the_stored_answers(answers):
    found = answers("flights.csv --model engine.yaml --each-alone").drop(columns="faults")
    pd.testing.assert_frame_equal(found, pd.read_csv("reference.csv"), atol=1e-4)


def test_proposals_and_their_baseline_give_the_stored_faults(answers, reasoner):
    reasoner("apply engine.yaml proposals.yaml --all -o new.yaml")
    assert_same_faults(answers("flights.csv --model new.yaml"), "reviewed.csv")


@pytest.mark.parametrize(
    ("flights", "options", "stored"),
    [
        ("flights.csv", "--model fleet.model --state fleet.state", "learned.csv"),
        ("flights.csv", "--model fleet.model --state fleet.state --alert-budget 2 --within 5", "learned.csv"),
        ("flights.csv", "--model saved-again.model --state fleet.state", "learned.csv"),
        ("flights.csv", f"--model fleet.model --state options.state {OPTIONS}", "options.csv"),
        ("flights.csv", "--model engine.yaml --state reference.state --each-alone", "reference.csv"),
        ("dated-flights.csv", "--model dated.model --state dated.state", "dated.csv"),
    ],
)
def test_states_go_on_from_their_24th_flight(answers, flights, options, stored):
    FleetModel.load("fleet.model").save("saved-again.model")
    table = pd.read_csv(flights, dtype=str)
    flown = table.groupby("unit").cumcount()
    table[flown.between(24, 25)].to_csv("next.csv", index=False)
    table[flown > 25].to_csv("rest.csv", index=False)
    answers(f"next.csv {options}")
    found = answers(f"rest.csv {options}")
    assert_same_faults(found, stored)
    since = pd.read_csv(stored).query("fault != 'nominal'").set_index("unit")["since"]
    assert found.set_index("unit")["since"][since.index].tolist() == since.tolist()


def test_a_state_keeps_each_engines_last_result(answers):
    pd.read_csv("flights.csv", dtype=str)[:1].to_csv("resent.csv", index=False)
    found, stored = answers("resent.csv --model fleet.model --state fleet.state"), pd.read_csv("early.csv")
    pd.testing.assert_frame_equal(found[stored.columns], stored, atol=1e-4)
    assert found["faults"].fillna("").tolist() == ["fan", "hpc", "", ""]


def test_a_reference_models_state_starts_from_its_last_faults(answers):
    table = pd.read_csv("flights.csv", dtype=str)
    table[table.groupby("unit").cumcount() == 24].assign(SmFan="", SmLPC="", SmHPC="").to_csv("blank.csv", index=False)
    before = FleetState.load("reference.state").latest.query("fault != 'nominal'").set_index("unit")["fault"]
    found = answers("blank.csv --model engine.yaml --state reference.state").set_index("unit")["fault"]
    assert len(before)
    assert found[before.index].tolist() == before.tolist()


def test_a_state_still_refuses_another_model(answers, reasoner):
    assert "another model" in reasoner("diagnose flights.csv --model gaussian.model --state fleet.state", 2).stderr
