from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import by_reference, lasting_reports, named, random_spec

from refmodel import DataNote, ReferenceModel, diagnose, read_fleet
from refmodel.data.indicators.constants import RARE
from refmodel.reasoner.reference import report_likelihood


def exact_filter(spec, table, at_most_one=False):
    """One engine's marginals after each flight, by a forward filter over every set of modes."""
    names = list(spec["failure_modes"])
    prior, rate = (np.array([spec["failure_modes"][name][field] for name in names]) for field in ("prior", "rate"))
    sets = np.array([s for s in product((0, 1), repeat=len(names)) if sum(s) <= 1 or not at_most_one])
    stays = np.where(sets[:, None], 1 - RARE * (1 - rate), rate)
    transition = np.prod(np.where(sets[None], stays, 1 - stays), axis=2)
    if at_most_one:  # No second fault begins, so what would have led to one stays where it is.
        transition[1:, 1:] = np.eye(len(names)) * (1 - RARE)
        transition[1:, 0] = RARE
    belief, marginals = np.prod(np.where(sets, prior, 1 - prior), axis=1), []
    for _, flight in table.iterrows():
        for name, monitor in spec["monitors"].items():
            sound = 1 - monitor["false_alarm"]
            escapes = [((1 - d) / sound) ** sets[:, names.index(mode)] for mode, d in monitor["detects"].items()]
            quiet = sound * np.prod(escapes, axis=0)
            belief = belief * {0: quiet, 1: 1 - quiet, -1: 1}[flight[name]]
        belief /= belief.sum()
        marginals.append(belief @ sets)
        belief = belief @ transition
    return np.array(marginals)


def errors(modes, seed, most, method="noisy-or"):
    spec = random_spec(modes, 2 * modes, 2, seed)
    for mode in spec["failure_modes"].values():
        mode["rate"] = 0.002
    table = lasting_reports(spec, most + 1, 30, seed, most)
    exact = np.vstack([exact_filter(spec, own, method == "nb") for _, own in table.groupby("unit")])
    return np.abs(by_reference(table, spec, method=method).filter(regex="^p_f").to_numpy() - exact)


@pytest.fixture
def closed_world(monkeypatch):
    """The enumeration knows no cause outside the model."""
    monkeypatch.setattr(report_likelihood, "OTHER_CAUSE", 1e-30)


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(3, 6))
def test_a_small_model_is_exact_over_time(closed_world, seed, modes):
    assert errors(modes, seed, most=3).max() < 1e-6


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_naive_bayes_is_the_filter_of_one_fault_at_most(closed_world, seed):
    assert errors(10, seed, most=1, method="nb").max() < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_more_modes_than_are_followed_stay_close_to_exact(seed):
    found = errors(10, seed, most=3)
    assert found.mean() < 0.003
    assert np.mean(found > 0.2) < 0.005


@pytest.mark.parametrize("method", ["noisy-or", "w", "nb"])
def test_modes_that_no_monitor_tells_apart_share_the_belief(method):
    modes = {f"f{n}": {"prior": 0.001} for n in range(10)}
    monitors = {name: {"false_alarm": 0.01, "detects": dict.fromkeys(modes, 0.6)} for name in "ab"}
    table = pd.DataFrame({"unit": 1, "cycle": range(60), "a": [1, 1, 0, 1, 0] * 12, "b": [0, 1, 1, 0, 1] * 12})
    last = by_reference(table, {"failure_modes": modes, "monitors": monitors}, method=method).iloc[-1]
    assert last["p_nominal"] < 1e-3
    assert last.filter(regex="^p_f").to_numpy(float) == pytest.approx(0.1, abs=0.04)
    assert last["alert"]


def test_eight_faults_among_two_thousand_modes():
    spec = random_spec(2000, 4000, 3, seed=0, prior=0.0002)
    table = lasting_reports(spec, 9, 24, seed=0, most=8)
    last = table["cycle"] == 24
    assert (named(by_reference(table, spec)) == table["fault"])[last].sum() >= 8


ONE_EACH = {
    "failure_modes": {"leak": {"prior": 0.003}, "rub": {"prior": 0.003}},
    "monitors": {
        "low": {"false_alarm": 0.01, "detects": {"leak": 0.8}},
        "shake": {"false_alarm": 0.01, "detects": {"rub": 0.8}},
        "chips": {"false_alarm": 0.01, "detects": {"rub": 0.7}},
    },
}


def flights(count, **reports):
    return pd.DataFrame({"unit": "E", "cycle": np.arange(count) + 1, "low": 0, "shake": 0, "chips": 0} | reports)


@pytest.mark.parametrize("method", ["noisy-or", "w", "nb"])
def test_exceedances_in_a_row_add_up(method):
    table = flights(50, low=[0] * 20 + [1] * 30)
    assert (by_reference(table, ONE_EACH, method=method, each_alone=True)["fault"] == "nominal").all()
    last = by_reference(table, ONE_EACH, method=method).iloc[-1]
    assert (last["fault"], last["alert"], last["onset"], last["evidence"]) == ("leak", True, 21, "low 10/10")


def test_a_wash_keeps_faults_and_a_repair_clears_the_one_that_it_names():
    table = flights(30, **{name: [1] * 10 + [-1] * 20 for name in ONE_EACH["monitors"]})
    log = [("E", 12, "wash", ""), ("E", 17, "repair", "Leak"), ("E", 22, "overhaul", "")]
    found = by_reference(table, ONE_EACH, pd.DataFrame(log, columns=["unit", "cycle", "kind", "fault"]))
    assert named(found)[[14, 19, 24]].tolist() == ["leak+rub", "rub", "nominal"]
    assert found["since"][14] <= 3


def test_a_monitor_that_no_mode_explains_is_an_unknown_fault_and_a_suspect():
    last = by_reference(flights(30, shake=1), ONE_EACH).iloc[-1]
    assert (last["fault"], last["suspect_sensor"], last["alert"]) == ("unknown", "shake", True)


def test_a_mode_that_nothing_checks_stays_at_its_prior():
    last = by_reference(flights(1500, low=-1), ONE_EACH).iloc[-1]
    assert last["p_leak"] == pytest.approx(0.003, rel=0.1)


def test_the_budget_bounds_false_alerts():
    spec = random_spec(8, 10, 2, seed=4, prior=0.05)
    table = lasting_reports(spec, 150, 100, seed=0, most=0)
    rates = [1000 * by_reference(table, spec, alert_budget=budget)["alert"].mean() for budget in (1, 20)]
    assert rates[0] <= 1 < rates[1] <= 20


def test_a_wandering_indicator_is_not_counted_flight_by_flight():
    rng, shape = np.random.default_rng(0), (400, 60)
    level = rng.normal(size=shape)
    for flight in range(1, len(level)):
        level[flight] = 0.95 * level[flight - 1] + np.sqrt(1 - 0.95**2) * level[flight]
    level[200:, 50:] += 5
    table = pd.DataFrame(level).rename_axis(index="cycle", columns="unit").T.stack().rename("heat").reset_index()
    monitor = {"false_alarm": 0.02, "detects": {"leak": 0.95}}
    spec = {"failure_modes": {"leak": {"prior": 0.003}}}
    watched = by_reference(
        table, spec | {"monitors": {"hot": monitor | {"when": {"indicator": "heat", "above": 2.05}}}}
    )
    naive = by_reference(table.assign(hot=(table["heat"] > 2.05) * 1), spec | {"monitors": {"hot": monitor}})
    healthy, clear = table["unit"] < 50, (table["unit"] >= 50) & (table["cycle"] > 240)
    assert (watched["fault"] == "leak")[healthy].mean() < (naive["fault"] == "leak")[healthy].mean() / 3
    assert watched["alert"][clear].mean() > 0.95


@pytest.mark.parametrize("method", ["noisy-or", "w"])
def test_faults_of_engine_systems(shared, method):
    model, table = ReferenceModel.load(shared / "systems/model.yaml"), pd.read_csv(shared / "systems/reports.csv.gz")
    found = named(diagnose(read_fleet(table, monitors=model.state_columns), model, method=method, each_flight=True))
    truth = table["fault"].map(lambda label: "+".join(sorted(label.split("+"))))
    count = (truth != "nominal") * (truth.str.count("[+]") + 1)
    assert (found == truth)[count == 1].mean() >= 0.92
    assert (found == truth)[count == 2].mean() >= 0.90
    assert (found != truth)[count == 0].mean() <= 0.002


def test_thresholds_passed_for_good_are_no_second_fault_and_no_unknown_one():
    def above(indicator, **detects):
        return {"false_alarm": 0.02, "detects": detects, "when": {"indicator": indicator, "above": 2}}

    monitors = {"hot": above("a", leak=0.6, rub=0.9), "low": above("b", leak=0.8), "loud": above("c", leak=0.7)}
    monitors["rough"] = above("d", leak=0.7, rub=0.9)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcd"))
    table = table.assign(unit=np.arange(400) // 200, cycle=np.arange(400))
    table.loc[50:199, list("abcd")] += 8
    table.loc[250:, "b"] += 8
    faulty, offset = by_reference(table, ONE_EACH | {"monitors": monitors}).iloc[[199, 399]].itertuples()
    assert faulty.faults == "leak"
    assert (offset.fault, offset.suspect_sensor, offset.alert) == ("nominal", "low", False)


@pytest.mark.parametrize("noise", [0.001, 0.1])
def test_a_steady_climb_past_a_threshold_is_named_however_quiet_the_sensor(noise):
    level = 3 + np.linspace(-1, 1, 120).clip(0) + noise * np.random.default_rng(0).normal(size=120)
    monitor = {"false_alarm": 0.01, "detects": {"rub": 0.8}, "when": {"indicator": "vibration", "above": 3.5}}
    last = by_reference(flights(120, vibration=level), ONE_EACH | {"monitors": {"rough": monitor}}).iloc[-1]
    assert (last["fault"], last["alert"]) == ("rub", True)


def test_one_modes_prior_does_not_touch_an_unrelated_mode():
    found = [by_reference(flights(20, low=1), ONE_EACH, priors=priors)["p_leak"] for priors in (None, {"rub": 0.5})]
    assert found[1].to_numpy() == pytest.approx(found[0], abs=1e-3)


def test_a_repair_of_something_else_is_noted_and_keeps_the_fault():
    log = pd.DataFrame([("E", 12, "repair", "lek")], columns=["unit", "cycle", "kind", "fault"])
    with pytest.warns(DataNote, match="Repairs of lek name no known fault"):
        assert by_reference(flights(15, low=[1] * 10 + [-1] * 5), ONE_EACH, log)["fault"].iloc[-1] == "leak"
