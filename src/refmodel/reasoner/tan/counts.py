"""The one table of counts behind naive Bayes, TAN and cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from refmodel import limits, parallel
from refmodel.reasoner.tan.codes import Codes, rows_of

_BLOCK_ROWS = 64 * 1023  # The most rows whose count fits 16 bits.
_CACHE_WORDS = 2**15  # 256 kB of bits, which stay in the processor's cache.


@dataclass(frozen=True)
class Counts:
    """Rows per class, per state and per pair of states. States of all features share one axis.

    Counts add up: a fold's are the total less the held-out part, and a fleet's are the sum over its parts.
    """

    sizes: np.ndarray  # States of each feature.
    classes: np.ndarray  # Rows of each class.
    singles: np.ndarray  # classes x states
    pairs: np.ndarray  # classes x states x states; empty for naive Bayes

    def __add__(self, other: "Counts") -> "Counts":
        return self._with(np.add, other)

    def __sub__(self, other: "Counts") -> "Counts":
        return self._with(np.subtract, other)

    def _with(self, combine: np.ufunc, other: "Counts") -> "Counts":
        parts = (combine(getattr(self, name), getattr(other, name)) for name in ("classes", "singles", "pairs"))
        return Counts(self.sizes, *parts)

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _membership(self) -> sparse.csr_array:
        states = np.arange(self.sizes.sum())
        return sparse.csr_array((np.ones(len(states), np.int32), states, np.append(self.starts, len(states))))

    def by_feature(self, cells: np.ndarray) -> np.ndarray:
        """Sums over each feature's states, along the first axis."""
        return self._membership @ cells

    @property
    def spans(self) -> list[slice]:
        return [slice(start, start + size) for start, size in zip(self.starts, self.sizes, strict=True)]


def count(codes: Codes, labels: np.ndarray, sizes: Sequence[int], classes: int, pairs: bool) -> Counts:
    """Count features x rows of codes. A missing value has no state, so it is in no count."""
    states = sum(sizes)
    paired = states if pairs else 0
    remedy = "Use fewer features or bins, or naive Bayes."
    limits.at_most(classes * paired**2, limits.COUNT_CELLS, "counts (classes x states x states)", remedy)
    singles = np.zeros((classes, states), np.int64)
    both = np.zeros((classes, paired, paired), np.int32)
    counts = Counts(np.array(sizes, int), np.bincount(labels, minlength=classes), singles, both)

    # Where a feature is never missing, its last state's counts follow from the others'.
    complete = np.array([column.max(initial=0) for column in codes]) < counts.sizes
    counted = counts.sizes - complete
    last = (counts.starts + counts.sizes - 1)[complete]
    kept = np.delete(np.arange(states), last)

    def count_class(label: int) -> None:
        rows = np.flatnonzero(labels == label)
        lower = np.zeros((len(kept) * pairs,) * 2, np.int32)
        for block in parallel.blocks(len(rows) if len(kept) else 0, _BLOCK_ROWS):
            bits = _state_bits(codes, rows[block], counted)
            singles[label, kept] += np.bitwise_count(bits).sum(axis=1, dtype=np.uint16)
            if pairs:
                _add_lower_triangle(bits, lower)
        alone = singles[label].copy()
        singles[label, last] = len(rows) - np.add.reduceat(alone, counts.starts)[complete]
        if pairs:
            table = both[label]
            table[np.ix_(kept, kept)] = np.where(np.tri(len(kept), dtype=bool), lower, lower.T)
            table[:, last] = (alone - counts.by_feature(table)[complete]).T
            table[last] = singles[label] - counts.by_feature(table)[complete]

    parallel.each(count_class, np.argsort(-counts.classes) if states else [], len(codes) * len(labels))
    return counts


def weighted_count(codes: Codes, labels: np.ndarray, sizes: Sequence[int], classes: int, weights: np.ndarray) -> Counts:
    """As `count`, where a row counts by its weight. Bits cannot hold that, so it is slower."""
    widths, states = np.array(sizes, int), sum(sizes)
    limits.at_most(classes * states**2, limits.COUNT_CELLS, "counts (classes x states x states)", "Use fewer features.")
    table = np.array(codes, int).reshape(len(widths), len(labels))
    feature, row = np.nonzero(table < widths[:, None])
    state = (np.cumsum(widths) - widths)[feature] + table[feature, row]
    marks = sparse.csr_array((np.sqrt(weights[row]), (row, state)), (len(labels), states))
    pairs = np.array([(own.T @ own).toarray() for own in (marks[labels == label] for label in range(classes))]).round(9)
    return Counts(widths, np.bincount(labels, weights, classes), np.einsum("css->cs", pairs), pairs)


def _state_bits(codes: Codes, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """One bit per state and row, packed 64 rows to a word. Features go a few at a time, to stay in cache."""
    starts = np.cumsum(sizes) - sizes
    packed = np.zeros((sizes.sum(), -(-len(rows) // 64) * 8), np.uint8)
    for few in parallel.blocks(len(sizes), 4 * _CACHE_WORDS // len(rows)):
        taken = rows_of(codes[few], rows)
        for state in range(sizes[few].max()):
            having = sizes[few] > state
            packed[starts[few][having] + state, : -(-len(rows) // 8)] = np.packbits(taken == state, axis=1)[having]
    return packed.view(np.uint64)


def _add_lower_triangle(bits: np.ndarray, out: np.ndarray) -> None:
    for block in parallel.blocks(len(bits), _CACHE_WORDS // bits.size):
        shared = np.bitwise_count(bits[block, None] & bits[: block.stop])
        out[block, : block.stop] += shared.sum(axis=2, dtype=np.uint16)
