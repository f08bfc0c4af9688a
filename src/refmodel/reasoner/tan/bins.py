"""Where to cut a number into bins. A value equal to a cut lies in the lower bin."""

import heapq
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from refmodel import limits

_RARE, _MOST_RARE = 0.25, 8  # A class is rare with less than this part of an even share of the rows.


def xlogx(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1))


@dataclass(frozen=True)
class SortedColumn:
    """A column's known values in order. One sort serves every fold."""

    values: np.ndarray
    labels: np.ndarray

    def where(self, kept: np.ndarray) -> "SortedColumn":
        return SortedColumn(self.values[kept], self.labels[kept])


def known_order(values: np.ndarray) -> np.ndarray:
    """The rows that have a value, from the lowest value to the highest."""
    return np.argsort(values)[: len(values) - np.count_nonzero(np.isnan(values))]


def quantile_cuts(column: SortedColumn, bins: int) -> tuple[float, ...]:
    """Cuts that give bins of about equal counts. Tied values stay together."""
    values = column.values
    if not len(values):
        return ()
    marks = values[np.arange(1, bins) * (len(values) - 1) // bins]
    splits = np.searchsorted(values, marks, side="right")
    splits = np.where(splits == len(values), np.searchsorted(values, marks), splits)
    return tuple(_between(values, split) for split in np.unique(splits[splits > 0]))


def mdl_cuts(column: SortedColumn, most_bins: int) -> tuple[float, ...]:
    """Fayyad and Irani's cuts, taken best first, so that a cap keeps the most useful ones."""
    if len(column.values) < 2:
        return ()
    search = _SplitSearch(column)
    waiting = search.best(0, len(column.values), np.zeros_like(search.totals), search.totals)
    splits: list[int] = []
    while waiting:
        best = heapq.heappop(waiting)
        splits.append(best.row)
        if len(splits) + 1 >= most_bins:
            break
        lower = search.best(best.start, best.row, best.before_start, best.before_row)
        upper = search.best(best.row, best.end, best.before_row, best.before_end)
        for half in lower + upper:
            heapq.heappush(waiting, half)
    return tuple(_between(column.values, split) for split in sorted(splits))


def auto_cuts(column: SortedColumn, most_bins: int) -> tuple[float, ...]:
    """The best cuts for all classes, and then each rare class's own, since it weighs too little to earn any."""
    cuts, rows = set(mdl_cuts(column, most_bins)), np.bincount(column.labels)
    rare = np.flatnonzero((rows > 0) & (rows * np.count_nonzero(rows) < _RARE * len(column.labels)))
    for label in rare[np.argsort(rows[rare], kind="stable")][:_MOST_RARE].tolist():
        cuts.update(mdl_cuts(SortedColumn(column.values, (column.labels == label).view(np.uint8)), 3))
    return tuple(sorted(cuts))[: limits.STATES - 1]


def _between(values: np.ndarray, split: int) -> float:
    low, high = float(values[split - 1]), float(values[split])
    middle = low / 2 + high / 2
    return middle if middle < high else low


@lru_cache(maxsize=1)
def _entropy_tables(bits: int) -> tuple[np.ndarray, np.ndarray]:
    table = xlogx(np.arange(2**bits + 1, dtype=float))
    return table, np.diff(table)


class _Split(NamedTuple):
    """A cut of the sorted rows from `start` to `end`. Splits sort best first."""

    loss: float  # The information gained, negated.
    row: int  # The first row above the cut.
    start: int
    end: int
    before_start: np.ndarray  # Each class's rows before that place.
    before_row: np.ndarray
    before_end: np.ndarray


class _SplitSearch:
    """Moving one row across a split changes one class's count, so all splits cost one running sum."""

    def __init__(self, column: SortedColumn) -> None:
        self.labels = column.labels.astype(np.intp)
        self.totals = np.bincount(self.labels)
        self.tied = column.values[1:] == column.values[:-1]
        self.xlogx, self.step = _entropy_tables(len(self.labels).bit_length())
        self.rank = np.empty(len(self.labels), np.intp)  # Of each row within its class.
        first = np.repeat(np.cumsum(self.totals) - self.totals, self.totals)
        self.rank[np.argsort(column.labels, kind="stable")] = np.arange(len(self.labels)) - first

    def best(self, start: int, end: int, before: np.ndarray, at_end: np.ndarray) -> list[_Split]:
        """The best split of a stretch, if it pays for its own description."""
        rows, whole = end - start, at_end - before
        if np.count_nonzero(whole) < 2:
            return []
        labels, rank = self.labels[start : end - 1], self.rank[start : end - 1]
        cost = self.step.take((at_end - 1).take(labels) - rank)
        cost -= self.step.take(rank - before.take(labels))
        np.cumsum(cost, out=cost)
        cost += self.xlogx[1:rows]
        cost += self.xlogx[rows - 1 : 0 : -1]
        cost[self.tied[start : end - 1]] = np.inf
        size = int(np.argmax(cost <= cost.min() + 1e-10 * rows)) + 1  # The first of equals.
        gain = self.xlogx[rows] - cost[size - 1]
        left = np.bincount(labels[:size], minlength=len(whole))
        price = math.log(rows - 1) + math.log(3 ** int(np.count_nonzero(whole)) - 2)
        price += self._entropy_price(left) + self._entropy_price(whole - left) - self._entropy_price(whole)
        if gain <= max(price, 0):
            return []
        return [_Split(-gain, start + size, start, end, before, before + left, at_end)]

    def _entropy_price(self, counts: np.ndarray) -> float:
        """Classes present times their entropy."""
        total = counts.sum()
        return float(np.count_nonzero(counts) * (self.xlogx[total] - self.xlogx[counts].sum()) / total)
