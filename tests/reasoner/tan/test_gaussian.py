import numpy as np
import pytest
from scipy.stats import multivariate_normal

from refmodel import TANClassifier


def test_gaussian_nodes_equal_the_planted_normal_with_missing_values_integrated_out():
    rng, chain = np.random.default_rng(0), 0.8 ** np.abs(np.subtract.outer(range(4), range(4)))
    y, means = rng.integers(2, size=200_000), np.array([[0, 0, 0, 0], [1, 0.5, 0, -0.5]])
    X = rng.multivariate_normal(np.zeros(4), chain, len(y)) + means[y]
    tan = TANClassifier(bins=None).fit(X, y)
    assert set(map(frozenset, tan.edges_)) == {frozenset(pair) for pair in ("01", "12", "23")}
    for known in ([0, 1, 2, 3], [0, 3], [2], [1, 3]):
        density = np.array(
            [multivariate_normal(m[known], chain[np.ix_(known, known)]).pdf(X[:30, known]) for m in means]
        )
        gappy = np.where(np.isin(range(4), known), X[:30], np.nan)
        assert tan.predict_proba(gappy) == pytest.approx((density / density.sum(axis=0)).T, abs=0.02)
