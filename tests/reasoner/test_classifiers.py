import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import tree_table
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from refmodel import DataNote, InputError, NaiveBayesClassifier, TANClassifier, cross_validate
from refmodel.reasoner.tan.counts import count

TREE = {frozenset(edge) for edge in [("x0", "x1"), ("x0", "x2"), ("x1", "x3"), ("x1", "x4"), ("x2", "x5")]}


def edges(tan):
    return set(map(frozenset, tan.edges_))


@parametrize_with_checks([TANClassifier(), NaiveBayesClassifier(), TANClassifier(bins=None)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("empty", [0, 0.3])
@pytest.mark.parametrize("estimator", [TANClassifier(), NaiveBayesClassifier()])
def test_posteriors_match_pgmpy(estimator, empty):
    from pgmpy.inference import VariableElimination

    X, y = tree_table(empty=empty)
    exact = VariableElimination(estimator.fit(X, y).to_pgmpy())
    for (_, row), ours in zip(X[:60].iterrows(), estimator.predict_proba(X), strict=False):
        theirs = exact.query(["fault"], row.dropna().to_dict(), show_progress=False)
        assert ours == pytest.approx([theirs.get_value(fault=name) for name in estimator.classes_], abs=1e-9)
    assert estimator.predict_proba(X[:1]) == pytest.approx(estimator.predict_proba(X)[:1], abs=1e-12)


@given(
    st.integers(0, 999),
    st.integers(1, 200),
    st.lists(st.tuples(st.integers(1, 4), st.booleans()), min_size=1, max_size=4),
)
def test_counts_equal_a_product_of_indicators(seed, rows, features):
    rng, sizes = np.random.default_rng(seed), [size for size, _ in features]
    codes = np.array([rng.integers(size + gaps, size=rows) for size, gaps in features], np.uint8)
    labels = rng.integers(3, size=rows)
    ones = np.hstack([row[:, None] == np.arange(size) for row, size in zip(codes, sizes, strict=True)]).astype(int)
    counts = count(codes, labels, sizes, 3, pairs=True)
    np.testing.assert_array_equal(counts.pairs, [ones[labels == c].T @ ones[labels == c] for c in range(3)])
    np.testing.assert_array_equal(counts.singles, [ones[labels == c].sum(axis=0) for c in range(3)])


@pytest.mark.parametrize("options", [{}, {"edge_score": "bayes"}, {"search": "greedy"}, {"root": "x5"}])
def test_a_planted_tree_is_recovered(options):
    X, y = tree_table()
    tan = TANClassifier(**options).fit(X, y)
    assert edges(tan) == TREE
    assert tan.root_ == options.get("root", max(X, key=lambda name: mutual_info_score(X[name], y)))


def test_independent_features_get_no_edges():
    assert TANClassifier().fit(*tree_table(parents=(-1,) * 5)).edges_ == []


@pytest.mark.parametrize("options", [{}, {"edge_score": "bayes"}, {"search": "greedy"}])
def test_an_expert_requires_and_forbids_edges(options):
    X, y = tree_table()
    found = edges(TANClassifier(required=[("x3", "X5")], forbidden=[("x1", "x0")], **options).fit(X, y))
    assert {"x3", "x5"} in found
    assert {"x0", "x1"} not in found
    with pytest.raises(InputError, match="closes a loop"):
        TANClassifier(required=[("x0", "x1"), ("x1", "x2"), ("x2", "x0")], **options).fit(X, y)


def test_copies_of_the_label_give_a_feature_as_root_and_ties_go_to_the_first():
    X, y = tree_table()
    noisy = y.where(np.arange(len(y)) % 10 > 0, "fan")
    assert TANClassifier().fit(X.assign(a=noisy, b=noisy, c=noisy), y).root_ == "a"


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


def test_gaussian_nodes_equal_the_planted_normal_with_missing_values_integrated_out():
    rng, chain = np.random.default_rng(0), 0.8 ** np.abs(np.subtract.outer(range(4), range(4)))
    y, means = rng.integers(2, size=200_000), np.array([[0, 0, 0, 0], [1, 0.5, 0, -0.5]])
    X = rng.multivariate_normal(np.zeros(4), chain, len(y)) + means[y]
    tan = TANClassifier(bins=None).fit(X, y)
    assert edges(tan) == {frozenset(pair) for pair in ("01", "12", "23")}
    for known in ([0, 1, 2, 3], [0, 3], [2], [1, 3]):
        density = np.array(
            [multivariate_normal(m[known], chain[np.ix_(known, known)]).pdf(X[:30, known]) for m in means]
        )
        gappy = np.where(np.isin(range(4), known), X[:30], np.nan)
        assert tan.predict_proba(gappy) == pytest.approx((density / density.sum(axis=0)).T, abs=0.02)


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
