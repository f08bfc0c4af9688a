"""Flights with several rows, such as takeoff and cruise. Each kind of row gets columns of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from refmodel import limits
from refmodel.data.io import cells
from refmodel.data.io.tables import Table
from refmodel.data.loading.cruise import RECORDING
from refmodel.errors import InputError, note
from refmodel.models.roles import AT, Roles
from refmodel.names import find, key, listing

_MOST_KINDS = 30
_SEARCHED_ROWS = 20_000


def likely_snapshot(table: Table, unit: str, cycle: str) -> str | None:
    """A column of a few values that tells apart the rows of every flight, if flights have several."""
    frame = table.frame.iloc[:_SEARCHED_ROWS]
    flight = frame.groupby([unit, cycle], sort=False, observed=True).ngroup().to_numpy()
    rows_each = np.bincount(flight + 1)[1:].max(initial=0)
    if not 1 < rows_each <= _MOST_KINDS or flight.max() > 0.9 * len(flight):
        return None
    of_recording = {*RECORDING} - {"phase"}
    found = [
        name
        for name in table.columns
        if key(name) not in of_recording and name not in table.origins and frame[name].nunique() <= rows_each + 1
        if not pd.MultiIndex.from_arrays([flight, frame[name]]).has_duplicates
    ]
    # A setting such as altitude may tell them apart as well, but a name or a plain count says more.
    return min(found, key=lambda name: ("snap" not in key(name), cells.holds_numbers(frame[name])), default=None)


def kinds_of(table: Table, roles: Roles) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's kind, and their names. A kind that a model has not seen is -1."""
    column = table.frame[roles.snapshot]
    found = cells.names(column)
    if found.isna().any():
        cells.refuse(column, found.isna(), "names no snapshot. Fill it in, or remove the row.")
    if not roles.snapshots:
        limits.at_most(len(found.categories), _MOST_KINDS, "kinds of snapshot", "For a recording, give --phase.")
        return found.codes, tuple(found.categories)
    known = [find(name, roles.snapshots) for name in found.categories]
    if new := [name for name, own in zip(found.categories, known, strict=True) if own is None]:
        if not any(known):
            raise InputError(
                f"the model knows the snapshots {listing(roles.snapshots)}, and not {listing(new)}. Rename them."
            )
        note(f"The model knows no snapshot {listing(new)}, so those rows are left out.")
    return np.array([roles.snapshots.index(own) if own else -1 for own in known])[found.codes], roles.snapshots


def with_kinds(roles: Roles, kinds: tuple[str, ...], varying: list[str]) -> Roles:
    """With a name for each kind of each reading, and of the categories that vary within a flight."""

    def each(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name + AT + kind for kind in kinds for name in names)

    categories = tuple(name for name in roles.categories if name not in varying) + each(tuple(varying))
    limits.at_most(len(kinds) * len(roles.sensors), limits.SENSORS, "numeric features", "Choose some with --features.")
    return replace(
        roles,
        snapshots=kinds,
        conditions=each(roles.conditions),
        sensors=each(roles.sensors),
        indicators=each(roles.indicators),
        categories=categories,
    )
