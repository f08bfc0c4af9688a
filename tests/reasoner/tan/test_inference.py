import pytest
from planted import tree_table

from refmodel import NaiveBayesClassifier, TANClassifier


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
