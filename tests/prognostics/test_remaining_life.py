from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from refmodel import DataNote, InputError, ReferenceModel, Settings, diagnose, learn, read_fleet, simulate
from refmodel.data.timeline import Timeline
from refmodel.pipeline import life_evaluation
from refmodel.pipeline.results import life_in_words
from refmodel.prognostics import curves, ensemble, posterior, scores, tuning
from refmodel.prognostics.discovery import discover_modes

QUICK = Settings(members=5, parameters={"n_estimators": 60, "learning_rate": 0.1})


def bearings(engines, seed, modes=2):
    """Another machine: no labels, other columns, and wear that grows to a planted failure."""
    rng = np.random.default_rng(seed)
    life = rng.integers(80, 160, engines)
    unit, hours = np.repeat(np.arange(engines), life), np.concatenate([np.arange(1, n + 1) for n in life])
    wear, load = np.expm1(4 * hours / life[unit]) / np.expm1(4), rng.uniform(1, 3, len(unit))
    signatures = np.array([[12, 6, 0, 3], [0, -5, 12, 3], [-9, 3, 3, -9]])[unit % modes]
    values = wear[:, None] * signatures + rng.normal(size=(len(unit), 4)) + 5 * load[:, None]
    return pd.DataFrame(values, columns=list("abcd")).assign(unit=unit, cycle=hours, load=load, rul=life[unit] - hours)


def read(table, **roles):
    return read_fleet(table, conditions="load", **roles)


def scored(model, table):
    return life_evaluation.score(life_evaluation.forecasts(model, read(table)), last_only=False)


@pytest.fixture(scope="module")
def bearing_model():
    return learn(read(bearings(60, 0)), QUICK)


def test_the_s_score_costs_more_when_late():
    assert scores.s_score(np.array([87.0]), np.array([100.0])) == pytest.approx(np.e - 1)
    assert scores.s_score(np.array([110.0, 120.0]), np.array([100.0, 100.0])) == pytest.approx(np.e + np.e**2 - 2)


def test_prognostic_metrics_on_a_planted_path():
    true = np.arange(100.0, -1, -1)
    predicted, engine = np.where(true > 40, true - 30, true), np.zeros(101)
    assert scores.prognostic_horizon(predicted, true, engine, 100) == 40
    assert (scores.alpha_lambda(predicted, true, engine, 100), scores.alpha_lambda(predicted, true, engine, 70)) == (
        0,
        1,
    )


def test_the_closed_form_likelihood_equals_a_gaussian_density(bearing_model):
    life_model = bearing_model.forecaster.describer.life_model
    curve, grid, age = life_model.curves[0], life_model.grid, np.arange(1.0, 41)
    factors = np.random.default_rng(0).normal(size=(40, len(curve.axes))) + curve.means[0, :, 0] @ curve.axes.T
    sums = grid.sums(factors, np.ones(40, bool), age, Timeline(np.zeros(40, int)), np.array([39]))
    ours, expected, life = posterior._Mode(curve, grid).log_joint(sums, 0)[0], [], 60
    means = curves.covariates(np.log(grid.lives[[life]]) - curve.life_centre, curve.shapes, curve.shape_prior)
    for shape, covariates in zip(curve.shapes, means, strict=True):
        used = np.interp(age, grid.knots, curves.progress(grid.knots / grid.lives[life], shape[None])[:, 0])
        design, ends = np.column_stack([1 - used, used]), np.tensordot(covariates, curve.means, 1)
        parts = zip((factors @ curve.axes).T, ends, np.linalg.inv(curve.precisions), strict=True)
        expected.append(
            sum(multivariate_normal(design @ m, design @ c @ design.T + np.eye(40)).logpdf(y) for y, m, c in parts)
        )
    assert np.ptp(ours[life] - expected - np.log(curve.shape_prior)) < 1e-6


@pytest.mark.parametrize("modes", [1, 2, 3])
def test_planted_modes_are_discovered(modes):
    fleet = discover_modes(read(bearings(45, 1, modes)))
    assert (len(fleet.faults), fleet.model_labelled) == (modes, True)
    assert len({*zip(fleet.labels[fleet.engines.ends], np.arange(45) % modes, strict=True)}) == modes
    assert not fleet.labels[fleet.engines.starts].any()
    assert any(name.startswith("a_up") for name in fleet.faults)


def test_a_users_own_table(bearing_model):
    result = scored(bearing_model, bearings(60, 2))
    assert result["horizon"] == pytest.approx(0.6 * 120, abs=8)
    assert result["rmse_capped"] < 7 < result["rmse_raw"]
    assert 85 < result["coverage"] < 96


def test_the_chance_of_failing_soon_is_calibrated(bearing_model):
    table = bearings(60, 3)
    found = diagnose(read(table), bearing_model, each_flight=True, within=30)
    for name, truth in (("fails_within", table["rul"] <= 30), ("beyond_horizon", table["rul"] > found["horizon"])):
        by_chance = pd.DataFrame({"said": found[name], "true": truth}).groupby((found[name] * 3).round()).mean()
        assert by_chance["said"].to_numpy() == pytest.approx(by_chance["true"].to_numpy(), abs=0.12)
    words = pd.Series(life_in_words(found))
    assert words[found["beyond_horizon"] > 0.5].eq(f"more than {found['horizon'][0]:g}").all()


def test_a_history_that_starts_in_mid_life(bearing_model):
    assert scored(bearing_model, bearings(60, 4).query("cycle > 50"))["rmse_capped"] < 9


def test_lives_ten_times_as_long_give_ten_times_the_forecast(bearing_model):
    def slowed(table):
        return read(table.assign(cycle=10 * table["cycle"], rul=10 * table["rul"]))

    test = bearings(10, 5)
    slow = diagnose(slowed(test), learn(slowed(bearings(60, 0)), QUICK), each_flight=True)
    plain = diagnose(read(test), bearing_model, each_flight=True)
    assert slow["horizon"][0] == 10 * plain["horizon"][0]
    assert np.abs(slow["rul"] / 10 - plain["rul"]).mean() < 1


@pytest.mark.parametrize("scale", [4, 15])
def test_the_nasa_loss_is_safe_on_long_lives(scale):
    table = bearings(40, 6)
    table[["cycle", "rul"]] *= scale
    model = learn(read(table), replace(QUICK, loss="nasa", horizon=100 * scale))
    found = diagnose(read(table), model, each_flight=True)["rul"]
    assert found.max() > 90 * scale
    assert scores.rmse(found, table["rul"].clip(upper=100 * scale)) < 12 * scale


@pytest.mark.parametrize("by", ["failed", "rul"])
def test_engines_in_service_are_not_taken_for_failed(by):
    table = bearings(90, 7).query("unit % 4 < 2 or cycle < 40 + unit % 30")
    failed = table["unit"] % 4 < 2
    marked = table.drop(columns="rul").assign(out=failed.map({True: "Yes", False: "no"}))
    fleet = read(marked, failed="out") if by == "failed" else read(table.assign(rul=table["rul"].where(failed)))
    forecasts = life_evaluation.forecasts(learn(fleet, QUICK), read(bearings(40, 8)))
    assert abs((forecasts["rul"] - forecasts["true"].clip(upper=forecasts["horizon"])).mean()) < 2.5


def test_a_reference_models_diagnosis_is_handed_over(history):
    model = learn(history, replace(QUICK, handoff="reference"), ReferenceModel.turbofan())
    assert set(model.forecaster.describer.life_model.classes) >= {1, 2, 3}
    fleet = read_fleet(simulate(30, seed=31).flights)
    assert life_evaluation.score(life_evaluation.forecasts(model, fleet), False)["rmse_capped"] < 15
    assert diagnose(fleet, model, method="w")["rul"].notna().all()


def test_a_search_resumes(tmp_path):
    describer, examples = life_evaluation.Groundwork.lay(read(bearings(10, 9)), QUICK).examples()
    recipe = ensemble.Recipe(describer.horizon)
    first = [t.value for t in tuning.tune(examples, recipe, 2, 0, tmp_path / "search.journal").trials]
    again = tuning.tune(examples, recipe, 3, 0, tmp_path / "search.journal")
    assert len(again.trials) == 3
    assert [trial.value for trial in again.trials[:2]] == first
    assert again.best_value <= first[0]


def test_a_missing_gpu_is_an_error():
    import xgboost

    if xgboost.build_info()["USE_CUDA"]:
        pytest.skip("this XGBoost may have a GPU")
    with pytest.raises(InputError, match="cannot use the device 'cuda'"):
        learn(read(bearings(5, 0)), Settings(device="cuda"))


def test_cmapss_fd003(shared):
    model = learn(read_fleet(shared / "cmapss/train_FD003.txt.gz"), Settings(horizon=125, mode_names=["hpc", "fan"]))
    assert [round(100 * curve.share) for curve in model.forecaster.describer.life_model.curves] == [56, 44]
    test = life_evaluation.with_truth(read_fleet(shared / "cmapss/test_FD003.txt.gz", like=model.roles))
    result = life_evaluation.score(life_evaluation.forecasts(model, test), last_only=True)
    assert result["rmse_capped"] < 9.5
    assert result["rmse_capped"] < result["rmse_raw"] < 11.19


def test_ncmapss_with_eight_classes(shared):
    table = life_evaluation.held_out_forecasts(read_fleet(shared / "ncmapss/flights.csv"), QUICK, 3)
    assert life_evaluation.score(table, last_only=False)["rmse_capped"] < 6


@pytest.mark.parametrize("change", [{"rul": 0}, dict.fromkeys("abcd", "text")])
def test_without_sensor_histories_remaining_life_is_left_out(change):
    table = bearings(8, 0)
    table = table.assign(fault=np.where(table["rul"] < 30, "worn", "nominal"), **change)
    with pytest.warns(DataNote, match="Remaining life is not learned"):
        assert learn(read(table)).forecaster is None
