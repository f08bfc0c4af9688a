import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refmodel import InputError, NaiveBayesClassifier, TANClassifier, cross_validate
from refmodel.data.io.tables import read_table


@pytest.fixture(scope="module")
def weka(shared):
    results = json.loads((shared / "tables/weka.json").read_text())
    return [(read_table(shared / "tables" / name).frame, r) for name, r in results.items() if isinstance(r, dict)]


def test_mdl_cuts_equal_wekas(weka):
    for table, result in weka:
        cuts = NaiveBayesClassifier(bins="mdl").fit(table.iloc[:, :-1], table.iloc[:, -1]).cuts_
        for column, expected in result["mdl_cuts"].items():
            assert cuts[column] == pytest.approx(expected, abs=1e-5)


def test_default_tan_is_as_accurate_as_wekas(weka):
    ours = [
        cross_validate(TANClassifier(), t.iloc[:, :-1], t.iloc[:, -1], np.arange(len(t)) % 10).accuracy for t, _ in weka
    ]
    assert len(ours) == 8
    assert 100 * np.mean(ours) >= np.mean([result["tan_accuracy"] for _, result in weka])


@given(st.lists(st.integers(0, 6), min_size=2, max_size=80), st.sampled_from(["auto", "mdl", "quantile", 3]))
def test_no_bin_is_empty_however_tied_the_values(values, bins):
    y = (np.array(values) > 3) ^ (np.arange(len(values)) == 0)
    y[1] = not y[0]
    cuts = NaiveBayesClassifier(bins).fit(pd.DataFrame({"x": values}), y).cuts_["x"]
    assert len(np.unique(np.searchsorted(cuts, values))) == len(cuts) + 1


def test_quantile_bins_and_own_cuts():
    X, y = pd.DataFrame({"x": np.arange(100.0), "z": np.arange(100.0)}), np.arange(100) >= 30
    assert TANClassifier(4).fit(X, y).cuts_["x"] == [24.5, 49.5, 74.5]
    assert TANClassifier({"X": [70, 10]}).fit(X, y).cuts_ == {"x": [10, 70], "z": [29.5]}
    with pytest.raises(InputError, match="bins must be"):
        TANClassifier("many").fit(X, y)


def test_features_that_matter_only_together_keep_their_bins():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    y = X[:, 0] * X[:, 1] > 0
    tan = TANClassifier().fit(X[:2000], y[:2000])
    assert tan.score(X[2000:], y[2000:]) > 0.9
    assert tan.cuts_["2"] == tan.cuts_["3"] == []


def test_a_rare_class_gets_cuts_of_its_own():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 12, 20_000)
    y = np.where(np.abs(x - 5.5) < 0.02, "rare", x.astype(int).astype(str))
    assert TANClassifier().fit(x[:, None], y).predict([[5.5]]).tolist() == ["rare"]
