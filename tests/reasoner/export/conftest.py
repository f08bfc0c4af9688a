import numpy as np
import pytest
from planted import AWKWARD, tree_table

from refmodel import TANClassifier


@pytest.fixture(scope="module")
def awkward():
    X, y = tree_table()
    X = X.set_axis(AWKWARD, axis=1).assign(flat=1.0, number=np.random.default_rng(0).normal(-1.0 * (y == "fan")))
    return TANClassifier().fit(X, y), X
