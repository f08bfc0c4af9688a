"""Columns that would give the answer away without being evidence of it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.io.dates import SERIAL_DAYS
from refmodel.errors import RoleNote, note
from refmodel.names import key, listing

_ROWS, _LEAST_ROWS = 20_000, 20


def without_giveaways(fleet: Fleet, named: Sequence[str]) -> Fleet:
    """Without such features, unless they are indicators or otherwise `named`, or nothing else would be left."""
    every = len(fleet) // _ROWS + 1
    part = fleet.take(fleet.engine % every == 0) if every > 1 else fleet
    wanted = set(map(key, (*fleet.roles.indicators, *named, *fleet.roles.conditions)))
    found: dict[str, list[str]] = {}
    for name, column in part.columns().items():
        if key(name) not in wanted and (why := _reason(column, part)):
            found.setdefault(why, []).append(name)
    kept = tuple(name for name in fleet.roles.features if not any(name in names for names in found.values()))
    if not (found and kept):
        return fleet
    for why, names in found.items():
        note(
            f"Not used as evidence, since they {why}: {listing(names)}. To keep one, name it in --indicators.", RoleNote
        )
    return fleet.with_features(kept)


def _reason(column: np.ndarray | pd.Categorical, fleet: Fleet) -> str:
    codes, values = pd.factorize(column)
    if len(values) < 2 or np.sum(codes >= 0) < _LEAST_ROWS:
        return ""
    labelled = (fleet.labels >= 0) & (codes >= 0)
    classes = len(np.unique(fleet.labels[labelled]))
    pairs = len(pd.MultiIndex.from_arrays([codes[labelled], fleet.labels[labelled]]).unique())
    if labelled.sum() >= _LEAST_ROWS and 1 < classes == pairs == len(np.unique(codes[labelled])):
        return "only repeat the label"
    steps = np.flatnonzero(~fleet.engines.first)
    steps = steps[(codes[steps] >= 0) & (codes[steps - 1] >= 0)]
    if len(steps) < _LEAST_ROWS:
        return ""
    changes = np.count_nonzero(codes[steps] != codes[steps - 1])
    # Like a tail number, it is shared by few engines and changes seldom if ever.
    whole = not isinstance(column, np.ndarray) or not np.any(values % 1)
    if whole and changes <= len(fleet.units) / 2 and len(values) > max(len(fleet.units) / 5, 3):
        sharing = pd.Series(fleet.engine[codes >= 0]).groupby(codes[codes >= 0]).nunique()
        if sharing.max() <= len(fleet.units) / 3:
            return "name an engine or its aircraft"
    if isinstance(column, np.ndarray):
        moved = column[steps] - column[steps - 1]
        if np.all(np.abs(moved) == fleet.cycle[steps] - fleet.cycle[steps - 1]):
            return "count flights (name remaining life `rul`)"
        if np.all(moved >= 0) and SERIAL_DAYS[0] < values.min() and values.max() < SERIAL_DAYS[1]:
            return "hold dates as numbers"
    return ""
