import numpy as np
import pytest
from planted import tree_table
from sklearn.metrics import mutual_info_score

from refmodel import InputError, TANClassifier

TREE = {frozenset(edge) for edge in [("x0", "x1"), ("x0", "x2"), ("x1", "x3"), ("x1", "x4"), ("x2", "x5")]}


def edges(tan):
    return set(map(frozenset, tan.edges_))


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
