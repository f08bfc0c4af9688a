import pytest
from planted import SMALL_ENSEMBLE, bearings, read_bearings

from refmodel import learn
from refmodel.pipeline.evaluation import life_scores


@pytest.mark.parametrize("by", ["failed", "rul"])
def test_engines_in_service_are_not_taken_for_failed(by):
    table = bearings(90, 7).query("unit % 4 < 2 or cycle < 40 + unit % 30")
    failed = table["unit"] % 4 < 2
    marked = table.drop(columns="rul").assign(out=failed.map({True: "Yes", False: "no"}))
    fleet = (
        read_bearings(marked, failed="out")
        if by == "failed"
        else read_bearings(table.assign(rul=table["rul"].where(failed)))
    )
    forecasts = life_scores.forecasts(learn(fleet, SMALL_ENSEMBLE), read_bearings(bearings(40, 8)))
    assert abs((forecasts["rul"] - forecasts["true"].clip(upper=forecasts["horizon"])).mean()) < 2.5
