import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import random_spec

from refmodel import InputError, ReferenceModel


@given(st.integers(0, 999), st.permutations(range(8)), st.sampled_from(["noisy-or", "nb", "w"]))
def test_order_and_unknown_reports_change_nothing(seed, order, method):
    model = ReferenceModel.from_dict(random_spec(6, 8, 2, seed))
    states = np.random.default_rng(seed).integers(-1, 2, 8)
    known = model.reason({f"m{n}": state for n, state in enumerate(states) if state >= 0}, method)
    pd.testing.assert_series_equal(
        model.reason({f"m{n}": states[n] for n in order}, method).probabilities, known.probabilities
    )
    reasoner = model.on_board()
    assert [reasoner.report(f"m{n}", states[n]) for n in order][-1] == known.groups


@pytest.mark.parametrize("method", ["noisy-or", "nb", "w"])
def test_nasas_worked_answers(shared, method):
    model = ReferenceModel.load(shared / "reference/dmatrix.csv")
    for _, row in pd.read_csv(shared / "reference/worked_examples.csv").iterrows():
        status = model.reason(row[list(model.links.monitors)].to_dict(), method).status
        assert status.to_dict() == row[list(model.links.modes)].str.lower().to_dict()


@pytest.mark.parametrize("method", ["noisy-or", "w"])
def test_two_faults_and_a_false_alarm(method):
    spec = random_spec(30, 90, 2, seed=1, prior=0.001)
    evidence = {
        name: int(bool({"f3", "f17"} & monitor["detects"].keys())) for name, monitor in spec["monitors"].items()
    }
    odd = next(name for name, state in evidence.items() if not state)
    result = ReferenceModel.from_dict(spec).reason(evidence | {odd: 1}, method)
    assert set(result.probabilities.nlargest(2).index) == {"f3", "f17"}
    assert result.status[["f3", "f17"]].tolist() == ["bad", "bad"]
    assert result.unexplained == [odd]


@pytest.mark.parametrize("method", ["noisy-or", "nb", "w"])
def test_a_compound_monitor_counts_shared_evidence_once(method):
    twin = {"false_alarm": 0.05, "detects": {"f": 0.9}}
    monitors = {"a": twin, "b": twin, "both": twin | {"all_of": ["a", "b"]}}
    model = ReferenceModel.from_dict({"failure_modes": {"f": {"prior": 0.01}}, "monitors": monitors})
    once = 0.009 / (0.009 + 0.99 * 0.05)
    assert model.reason({"a": 1, "b": 1}, method).probabilities["f"] == pytest.approx(once)
    assert model.reason({"a": 1}, method).probabilities["f"] == pytest.approx(once)
    reasoner = model.on_board()
    assert [reasoner.report(name, 1) for name in "ab"][-1][0].ranking == {"f": pytest.approx(once)}


def test_bad_evidence_is_named():
    with pytest.raises(InputError, match="Did you mean 'turbine_hot'"):
        ReferenceModel.turbofan().reason({"turbin_hot": 1})
    with pytest.raises(InputError, match="'maybe' is not a state"):
        ReferenceModel.turbofan().reason({"turbine_hot": "maybe"})
