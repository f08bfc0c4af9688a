import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import enumerated, random_spec

from refmodel import ImpossibleEvidence, InputError, ReferenceModel
from refmodel.reasoner.reference import noisy_or

CHANCES = st.sampled_from([0, 1e-4, 0.01, 0.3, 0.9, 1])


@st.composite
def cases(draw):
    modes = {f"f{n}": {"prior": draw(CHANCES)} for n in range(draw(st.integers(1, 5)))}
    monitors = {}
    for n in range(draw(st.integers(1, 6))):
        alarm = draw(st.sampled_from([0, 1e-4, 0.01, 0.01, 0.2, 1]))
        linked = draw(st.lists(st.sampled_from(list(modes))))
        monitors[f"m{n}"] = {"false_alarm": alarm, "detects": {mode: max(alarm, draw(CHANCES)) for mode in linked}}
    return {"failure_modes": modes, "monitors": monitors}, {m: draw(st.sampled_from([1, 1, 0, -1])) for m in monitors}


@settings(max_examples=600)
@given(cases(), st.sampled_from(["noisy-or", "nb"]))
def test_marginals_equal_brute_force(case, method):
    spec, evidence = case
    model, expected = ReferenceModel.from_dict(spec), enumerated(spec, evidence, method == "nb")
    if expected is None:
        with pytest.raises(ImpossibleEvidence, match="impossible under the model"):
            model.reason(evidence, method)
        return
    result = model.reason(evidence, method)
    assert result.probabilities.to_numpy() == pytest.approx(expected[0], abs=1e-9)
    assert result.nominal == pytest.approx(expected[1], abs=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["noisy-or", "nb"]), st.sampled_from([2**23, 1]))
def test_fifteen_indicting_monitors_and_tiny_priors(seed, method, stored):
    spec = random_spec(11, 18, 3, seed, prior=1e-4)
    evidence = {name: int(n < 15) for n, name in enumerate(spec["monitors"])}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noisy_or, "_STORED_CELLS", stored)
        result = ReferenceModel.from_dict(spec).reason(evidence, method)
    assert result.probabilities.to_numpy() == pytest.approx(enumerated(spec, evidence, method == "nb")[0], abs=1e-9)
    assert not result.approximate


@pytest.mark.parametrize("seed", range(4))
def test_a_large_group_is_approximate_and_close(seed):
    spec = random_spec(14, 40, 3, seed, prior=0.005)
    evidence = {name: int(n < 30) for n, name in enumerate(spec["monitors"])}
    result = ReferenceModel.from_dict(spec).reason(evidence)
    assert result.approximate
    assert result.probabilities.to_numpy() == pytest.approx(enumerated(spec, evidence)[0], abs=0.02)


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


def test_groups_open_shrink_and_close():
    reasoner = ReferenceModel.turbofan().on_board()
    (group,) = reasoner.report("lpc_margin_low", 1)
    assert set(group.ranking) == {"fan", "hpc", "hpt"}
    assert "core_speed_low" in group.of_interest
    assert set(reasoner.report("turbine_hot", "fail")[0].ranking) == {"hpc", "hpt"}
    assert set(reasoner.report("core_speed_low", True)[0].ranking) == {"hpt"}
    assert len(reasoner.report("fuel_flow_low", 1)) == 2
    for monitor in ("lpc_margin_low", "turbine_hot", "core_speed_low"):
        reasoner.report(monitor, 0)
    assert reasoner.report("fuel_flow_low", "pass") == []


def test_only_strict_elimination_loses_a_fault_to_one_wrong_report():
    model = ReferenceModel.turbofan()
    evidence = {"turbine_hot": 1, "core_speed_low": 1, "hpc_margin_high": 0}
    assert model.reason(evidence, "w").probabilities.idxmax() == "hpt"
    assert model.reason(evidence, "w", strict=True).probabilities["hpt"] == 0


def test_weights_add_up_to_the_log_odds():
    evidence = {"SmLPC_drift": -3.0, "turbine_hot": 1, "core_speed_low": 0, "fuel_flow_low": 1}
    result = ReferenceModel.turbofan().reason(evidence, "nb")
    weights = result.explain("hpt")
    assert weights["weight"].sum() + np.log(0.02 / 0.98) == pytest.approx(
        np.log(result.probabilities["hpt"] / result.nominal)
    )
    assert weights["bearing"][["turbine_hot", "core_speed_low", "fuel_flow_low"]].tolist() == [
        "for",
        "against",
        "unexplained",
    ]


def test_the_next_monitor_has_the_most_information_per_cost():
    model, evidence = ReferenceModel.turbofan(), {"lpc_margin_low": 1, "turbine_hot": 1}

    def entropy(more):
        result = model.reason(evidence | more, "nb")
        return -sum(p * np.log2(p) for p in (result.nominal, *result.probabilities))

    result = model.reason(evidence, "nb")
    fires = 0.01 + 0.97 * result.probabilities["hpt"]
    checks = result.next_monitors()
    expected = entropy({}) - fires * entropy({"borescope_hpt": 1}) - (1 - fires) * entropy({"borescope_hpt": 0})
    assert checks.loc["borescope_hpt", "bits"] == pytest.approx(expected)
    assert (checks["bits"].idxmax(), checks.index[0]) == ("borescope_hpt", "core_speed_low")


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


def test_analysis():
    twin = {"false_alarm": 0, "detects": {"a": 1, "b": 1}}
    monitors = {"x": twin, "y": twin, "z": {"false_alarm": 0.1, "detects": {"c": 0.8}}, "idle": {"false_alarm": 0}}
    found = ReferenceModel.from_dict(
        {"failure_modes": {m: {"prior": 0.2} for m in "abcd"}, "monitors": monitors}
    ).analyze()
    assert (found.undetected, found.indistinguishable, found.redundant, found.idle) == (
        ["d"],
        [["a", "b"]],
        [["x", "y"]],
        ["idle"],
    )
    assert found.rates.loc["c", "isolation"] == pytest.approx(0.8, abs=0.02)
    assert found.rates.loc["a"].tolist() == [2, 1, 0]
    assert found.false_alarm == pytest.approx(0.1, abs=0.01)


def test_bad_evidence_is_named():
    with pytest.raises(InputError, match="Did you mean 'turbine_hot'"):
        ReferenceModel.turbofan().reason({"turbin_hot": 1})
    with pytest.raises(InputError, match="'maybe' is not a state"):
        ReferenceModel.turbofan().reason({"turbine_hot": "maybe"})
