"""From a table's columns to one byte per cell."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from refmodel import limits, parallel
from refmodel.data.columns import Column, Columns, as_numbers
from refmodel.errors import InputError, note
from refmodel.models.network import Variable
from refmodel.names import choose, key, listing, tidy
from refmodel.reasoner.tan.bins import SortedColumn, auto_cuts, known_order, mdl_cuts, quantile_cuts
from refmodel.reasoner.tan.interactions import LEVELS, interacting

Codes = Sequence[np.ndarray] | np.ndarray  # One array per feature.
Bins = str | int | Mapping[str, Sequence[float]] | None

_AUTO_BINS: dict[object, int] = {"auto": 10, "fine": 30}
_AUTO_STATES = 1500  # Over all features: a wide table has evidence enough in coarse bins.
QUANTILE_BINS = 5


class Binning:
    """Chooses the variables for a table, or for any subset of its rows."""

    def __init__(self, columns: Columns, labels: np.ndarray, bins: Bins) -> None:
        given = bins if isinstance(bins, Mapping) else {}
        self.rule = "auto" if isinstance(bins, Mapping) else bins
        if self.rule not in ("auto", "fine", "mdl", "quantile", None) and not _is_bin_count(self.rule):
            raise InputError(
                f"bins must be 'auto', 'fine', 'mdl', 'quantile', a number from 2 to {limits.STATES}, "
                f"or none (in Python: None, or cuts by column); got {bins!r}."
            )
        self.columns, self.labels = columns, labels
        numeric = [name for name, column in columns.items() if isinstance(column, np.ndarray)]
        self.fixed = {n: _categorical(n, c) for n, c in columns.items() if isinstance(c, pd.Categorical)}
        for typed, cuts in given.items():
            name = choose(typed, numeric, "numeric column")
            self.fixed[name] = _given(name, cuts)
        self.free = [name for name in numeric if name not in self.fixed and bins is not None]

    def variables(self, subsets: Sequence[np.ndarray | None] = (None,)) -> list[tuple[Variable, ...]]:
        """The variables for each subset, given as a mask of rows; None is all of them."""
        size = 8 * len(self.labels) * len(self.free) * len(subsets)
        cuts = parallel.each(lambda name: self._cuts(self.columns[name], subsets), self.free, size)
        by_name = dict(zip(self.free, cuts, strict=True))
        for number, kept in enumerate(subsets if self.rule in _AUTO_BINS else ()):
            if coarse := [name for name in self.free if len(by_name[name][number]) < LEVELS - 1]:
                rows = np.arange(len(self.labels)) if kept is None else np.flatnonzero(kept)
                for name in interacting(self.columns, self.labels, rows).intersection(coarse):
                    values = self.columns[name][rows]
                    even = quantile_cuts(SortedColumn(values[known_order(values)], rows[:0]), LEVELS + 1)
                    by_name[name][number] = tuple(sorted({*by_name[name][number], *even}))
        names = [name for name in self.columns if name in self.fixed or name in by_name]
        return [
            tuple(self.fixed.get(name) or Variable(name, by_name[name][subset]) for name in names)
            for subset in range(len(subsets))
        ]

    def _cuts(self, values: np.ndarray, subsets: Sequence[np.ndarray | None]) -> list[tuple[float, ...]]:
        order = known_order(values)
        whole = SortedColumn(values[order], self.labels[order])
        columns = (whole if kept is None else whole.where(kept.take(order)) for kept in subsets)
        if self.rule == "mdl":
            return [mdl_cuts(column, limits.STATES) for column in columns]
        if self.rule in _AUTO_BINS:
            auto = min(
                max(_AUTO_BINS[self.rule], int(self.labels.max()) + 1), max(_AUTO_STATES // len(self.columns), 4)
            )
            return [auto_cuts(column, auto) for column in columns]
        count = QUANTILE_BINS if self.rule == "quantile" else int(self.rule or 0)
        return [quantile_cuts(column, count) for column in columns]


def _is_bin_count(rule: object) -> bool:
    return isinstance(rule, int | np.integer) and 2 <= int(rule) <= limits.STATES


def _given(name: str, cuts: Sequence[float]) -> Variable:
    ordered = np.unique(np.asarray(cuts, dtype=float))
    if not np.isfinite(ordered).all() or len(ordered) >= limits.STATES:
        raise InputError(f"the cuts of {name!r} must be fewer than {limits.STATES} finite numbers.")
    return Variable(name, tuple(ordered.tolist()))


def _categorical(name: str, column: pd.Categorical) -> Variable:
    spellings = {key(text): text for text in map(_category_text, column.categories.tolist()[::-1])}
    remedy = "Leave the column out of the features."
    limits.at_most(len(spellings), limits.STATES, f"categories in column {name!r}", remedy)
    return Variable(name, categories=tuple(spellings.values())[::-1])


def _category_text(value: object) -> str:
    """An empty cell turns a column of integers into floats; 1.0 is still category 1."""
    return tidy(int(value) if isinstance(value, float) and value.is_integer() else value)


def encode(variables: Sequence[Variable], columns: Columns, rows: int) -> Codes:
    def coded(variable: Variable) -> np.ndarray:
        return (_bin_codes if variable.categories is None else _category_codes)(variable, columns[variable.name])

    return parallel.each(coded, variables, rows * sum(len(variable.cuts) for variable in variables))


def rows_of(codes: Codes, rows: np.ndarray) -> np.ndarray:
    """Features x rows."""
    taken = np.empty((len(codes), len(rows)), np.uint8)
    for column, out in zip(codes, taken, strict=True):
        column.take(rows, out=out, mode="clip")
    return taken


def _bin_codes(variable: Variable, column: Column) -> np.ndarray:
    values = as_numbers(variable.name, column)
    out = np.zeros(len(values), np.uint8)
    for cut in variable.cuts:
        out += (values > cut).view(np.uint8)
    out[np.isnan(values)] = variable.size
    return out


def _category_codes(variable: Variable, column: Column) -> np.ndarray:
    column = column if isinstance(column, pd.Categorical) else pd.Categorical(column)
    found = tuple(map(_category_text, column.categories.tolist()))
    if found == variable.categories and column.codes.itemsize == 1 and column.codes.min(initial=0) >= 0:
        return column.codes.view(np.uint8)  # No copy: touching fresh memory costs more than the counting.
    known = {key(text): code for code, text in enumerate(variable.categories or ())}
    recode = [known.get(key(text), variable.size) for text in found]
    out = np.array([*recode, variable.size], np.uint8)[column.codes]
    unseen = np.unique(column.codes[(out == variable.size) & (column.codes >= 0)])
    if len(unseen):
        values = listing(repr(found[code]) for code in unseen)
        note(f"Column {variable.name!r} holds {values}, not seen in training and taken as unknown.")
    return out
