import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import tree_table
from sklearn.base import clone

from refmodel import DataNote, TANClassifier, cross_validate


@settings(max_examples=12)
@given(st.sampled_from(["auto", "quantile", None]), st.booleans(), st.integers(0, 9))
def test_cross_validation_equals_refitting_in_every_fold(bins, numeric, seed):
    X, y = tree_table(300, seed=seed, empty=0.1)
    X = X.assign(n=np.random.default_rng(seed).normal(y == "fan")) if numeric else X
    estimator = TANClassifier(bins)
    result = cross_validate(estimator, X, y, folds=3, groups=np.arange(300) // 10)
    for held in (result.fold == fold for fold in range(3)):
        assert result.probabilities[held] == pytest.approx(
            clone(estimator).fit(X[~held], y[~held]).predict_proba(X[held])
        )


def test_a_class_with_fewer_engines_than_folds_works_and_is_noted():
    X, y = tree_table(300)
    y[:10] = "rare"
    with pytest.warns(DataNote, match="'rare' is in only 1 of the 10 folds"):
        result = cross_validate(TANClassifier(), X, y, groups=np.arange(300) // 10)
    assert result.confusion.loc["rare"].sum() == 10
