"""The files in fixtures/format-1 were written by commit 42f81b9, with its answers. They are never regenerated."""

import io
import shutil

import pandas as pd
import pytest
from planted import FIXTURES

OPTIONS = "--method nb --priors fan=0.01,hpc=0.02 --within 10 --alert-budget 5"


@pytest.fixture
def answers(reasoner):
    """Runs `diagnose` among copies of the stored files."""
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    return lambda line: pd.read_csv(io.StringIO(reasoner(f"diagnose {line} --format csv").stdout))


@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("flights.csv --model fleet.model", "learned.csv"),
        (f"flights.csv --model fleet.model {OPTIONS}", "options.csv"),
        ("flights.csv --model with-reference.model", "with-reference-tan.csv"),
        ("flights.csv --model with-reference.model --method w", "with-reference-w.csv"),
        ("flights.csv --model gaussian.model", "gaussian.csv"),
        ("dated-flights.csv --model dated.model", "dated.csv"),
        ("flights.csv --model engine.yaml", "reference.csv"),
    ],
)
def test_models_give_the_stored_answers(answers, line, stored):
    pd.testing.assert_frame_equal(answers(line), pd.read_csv(stored), atol=1e-4)


def test_proposals_and_their_baseline_give_the_stored_answers(answers, reasoner):
    reasoner("apply engine.yaml proposals.yaml --all -o new.yaml")
    pd.testing.assert_frame_equal(answers("flights.csv --model new.yaml"), pd.read_csv("reviewed.csv"), atol=1e-4)


@pytest.mark.parametrize(
    ("flights", "options", "stored"),
    [
        ("flights.csv", "--model fleet.model --state fleet.state", "learned.csv"),
        ("flights.csv", f"--model fleet.model --state options.state {OPTIONS}", "options.csv"),
        ("flights.csv", "--model engine.yaml --state reference.state", "reference.csv"),
        ("dated-flights.csv", "--model dated.model --state dated.state", "dated.csv"),
    ],
)
def test_states_go_on_from_their_24th_flight(answers, flights, options, stored):
    table = pd.read_csv(flights, dtype=str)
    table[table.groupby("unit").cumcount() >= 24].to_csv("new.csv", index=False)
    pd.testing.assert_frame_equal(answers(f"new.csv {options}"), pd.read_csv(stored), atol=1e-4)


def test_a_state_keeps_each_engines_last_result(answers):
    pd.read_csv("flights.csv", dtype=str)[:1].to_csv("resent.csv", index=False)
    found = answers("resent.csv --model fleet.model --state fleet.state")
    pd.testing.assert_frame_equal(found, pd.read_csv("early.csv"), atol=1e-4)


def test_a_state_still_refuses_another_model(answers, reasoner):
    assert "another model" in reasoner("diagnose flights.csv --model gaussian.model --state fleet.state", 2).stderr
