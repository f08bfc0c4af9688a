import pandas as pd
import pytest
from planted import bearings, read_bearings

from refmodel import diagnose
from refmodel.pipeline.life_wording import life_in_words


def test_the_chance_of_failing_soon_is_calibrated(bearing_model):
    table = bearings(60, 3)
    found = diagnose(read_bearings(table), bearing_model, each_flight=True, within=30)
    for name, truth in (("fails_within", table["rul"] <= 30), ("beyond_horizon", table["rul"] > found["horizon"])):
        by_chance = pd.DataFrame({"said": found[name], "true": truth}).groupby((found[name] * 3).round()).mean()
        assert by_chance["said"].to_numpy() == pytest.approx(by_chance["true"].to_numpy(), abs=0.12)
    words = pd.Series(life_in_words(found))
    assert words[found["beyond_horizon"] > 0.5].eq(f"more than {found['horizon'][0]:g}").all()
