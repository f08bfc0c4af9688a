import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from refmodel.reasoner.tan.counts import count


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
