import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from refmodel.data.folds import assign_folds


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 11)), min_size=30, max_size=80), st.integers(2, 12))
def test_an_engine_is_never_on_both_sides_of_a_split(rows, folds):
    labels, engines = np.array([*rows, (0, 12), (1, 13)]).T
    groups = pd.factorize(engines)[0]
    fold = assign_folds(labels, folds, groups, seed=0)
    assert (pd.Series(fold).groupby(groups).nunique() == 1).all()
    assert len(np.unique(fold)) == min(folds, groups.max() + 1)
