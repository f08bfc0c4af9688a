import numpy as np
import pandas as pd
import polars
import pytest
from planted import tree_table
from sklearn.utils.estimator_checks import parametrize_with_checks

from refmodel import DataNote, InputError, NaiveBayesClassifier, TANClassifier


@parametrize_with_checks([TANClassifier(), NaiveBayesClassifier(), TANClassifier(bins=None)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_an_unseen_category_is_unknown_with_one_note():
    X, y = tree_table()
    tan = TANClassifier().fit(X, y)
    with pytest.warns(DataNote, match="'x1' holds 'z'") as notes:
        unseen = tan.predict_proba(X[:9].assign(x1="z"))
    assert len(notes) == 1
    assert unseen == pytest.approx(tan.predict_proba(X[:9].assign(x1=None)))


@pytest.mark.parametrize("bins", ["auto", "quantile", None])
def test_a_constant_or_empty_column_carries_no_evidence(bins):
    X, y = tree_table()
    padded = X.assign(flat=3.0, blank=np.nan)
    plain = TANClassifier(bins).fit(X, y).predict_proba(X)
    assert TANClassifier(bins).fit(padded, y).predict_proba(padded) == pytest.approx(plain)


def test_a_stray_word_does_not_turn_numbers_into_categories():
    with pytest.raises(InputError, match="'oops' is not a number"):
        TANClassifier().fit(pd.DataFrame({"x": ["1.5", "2.5", "oops", "4"]}), [0, 0, 1, 1])


def test_priors_follow_bayes_rule():
    X, y = tree_table()
    tan = TANClassifier().fit(X, y)
    weights = tan.predict_proba(X) / y.value_counts(normalize=True)[tan.classes_].to_numpy() * [0.01, 0.02, 0.97]
    rare = TANClassifier(priors={"fan": 0.01, "HPC": 0.02}).fit(X, y)
    assert rare.predict_proba(X) == pytest.approx(weights / weights.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("bins", ["auto", None])
def test_whole_weights_are_repeated_rows(bins):
    rng = np.random.default_rng(0)
    X, y = tree_table(500, empty=0.1)
    X, weights = X.assign(number=rng.normal(size=500) + (y == "fan")), rng.integers(4, size=500)
    rows = np.repeat(np.arange(500), weights)
    weighted, repeated = TANClassifier(bins).fit(X, y, weights), TANClassifier(bins).fit(X.iloc[rows], y.iloc[rows])
    assert np.exp(weighted.predict_log_proba(X)) == pytest.approx(repeated.predict_proba(X))


def test_fractional_weights_set_the_priors():
    X, y = tree_table(600)
    weights = np.where(y == "fan", 2.5, 0.25)
    prior = NaiveBayesClassifier().fit(X, y, weights).network_.prior
    assert prior[0] == pytest.approx(weights[y == "fan"].sum() / weights.sum())


def test_a_polars_frame_keeps_its_names():
    X, y = tree_table(600)
    frame = polars.from_pandas(X.astype(str))
    tan = TANClassifier().fit(frame, polars.Series("fault", y.tolist()))
    assert tan.edges_ == TANClassifier().fit(X, y).edges_
    assert tan.predict(frame.select(reversed(frame.columns))).tolist() == tan.predict(X).tolist()


def test_the_papers_score_joins_every_feature():
    X, y = tree_table(300, parents=(-1, -1, -1, 0))
    assert len(TANClassifier(edge_score="paper").fit(X, y).edges_) == 3 > len(TANClassifier().fit(X, y).edges_)


def test_weights_that_add_up_to_one_count_as_whole_rows():
    X = np.random.default_rng(0).normal(size=(300, 3))
    weighted = TANClassifier().fit(X, X[:, 0] > 0, sample_weight=np.full(300, 1 / 300))
    assert np.allclose(weighted.predict_proba(X), TANClassifier().fit(X, X[:, 0] > 0).predict_proba(X))


@pytest.mark.parametrize("levels", ["abc", "ad"])
def test_a_number_that_matters_only_beside_a_category_is_kept(levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.choice(list("abcdef"), 2000), "x": rng.normal(size=2000)})
    y = X["kind"].isin(list(levels)) ^ (X["x"] > 0)
    assert TANClassifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.8
