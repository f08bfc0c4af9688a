import numpy as np
import pandas as pd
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
