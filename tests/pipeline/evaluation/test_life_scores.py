import pandas as pd
from planted import SMALL_ENSEMBLE

from refmodel import Settings, learn, read_fleet
from refmodel.data.loading.true_life import with_truth
from refmodel.pipeline.evaluation import life_scores


def test_cmapss_fd003(shared):
    model = learn(read_fleet(shared / "cmapss/train_FD003.txt.gz"), Settings(horizon=125, mode_names=["hpc", "fan"]))
    assert [round(100 * curve.share) for curve in model.forecaster.describer.life_model.curves] == [56, 44]
    test = with_truth(read_fleet(shared / "cmapss/test_FD003.txt.gz", like=model.roles))
    result = life_scores.score(life_scores.forecasts(model, test), last_only=True)
    assert result["rmse_capped"] < 9.5
    assert result["rmse_capped"] < result["rmse_raw"] < 11.19


def test_ncmapss_with_eight_classes(shared):
    table = life_scores.held_out_forecasts(read_fleet(shared / "ncmapss/flights.csv"), SMALL_ENSEMBLE, 3)
    assert life_scores.score(table, last_only=False)["rmse_capped"] < 6


def test_airline_lives(shared):
    def read(name, **roles):
        return read_fleet(shared / f"airline/{name}.csv.gz", events=shared / f"airline/{name}_events.csv", **roles)

    model = learn(read("lives", findings=shared / "airline/lives_findings.csv"), Settings(horizon=100, members=5))
    clear = pd.read_csv(shared / "airline/new_lives_truth.csv.gz")[list(model.classes[1:])].max(axis=1) >= 1
    table = life_scores.forecasts(model, read("new_lives", like=model.roles))
    result = life_scores.score(table[clear[table.index]], last_only=False)
    assert result["rmse_capped"] <= 12
    assert 85 <= result["coverage"] <= 95
    assert result["width"] <= 40
