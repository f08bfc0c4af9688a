"""A table's rows as flights: in order of engine and time, and one row each."""

import shlex
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel import limits, parallel
from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.io import cells, dates
from refmodel.data.io.tables import Table
from refmodel.data.loading import cruise, snapshots
from refmodel.data.loading.assign_roles import SIMULATED
from refmodel.data.timeline import Timeline
from refmodel.errors import CellError, InputError, note
from refmodel.models.diagnosis import UNKNOWN
from refmodel.models.roles import AT, Roles
from refmodel.names import find, key


class _Rows(NamedTuple):
    """What the flights hold."""

    roles: Roles
    row: np.ndarray  # Flights: a row of the table, for its label and date.
    values: np.ndarray  # Flights x (conditions, sensors).
    categories: dict[str, pd.Categorical]


def flights_of(table: Table, roles: Roles, run_to_failure: bool) -> Fleet:
    units, engine = _units(table, roles)
    stamp, times = _stamps(table, roles)
    ordered = (np.diff(engine) > 0) | ((np.diff(engine) == 0) & (np.diff(stamp) >= 0))
    order = np.arange(len(engine)) if ordered.all() else np.lexsort((stamp, engine))
    fresh = (np.diff(engine[order], prepend=-1) != 0) | (np.diff(stamp[order], prepend=np.nan) != 0)
    labels, classes = _labels(table, roles)
    if table.frame.index.nlevels > 1 and not fresh.all():
        kept = fresh | ~_repeats(table, roles, order, [engine, stamp, labels])
        order, fresh = order[kept], fresh[kept]
    roles, rows, values, categories = (
        _side_by_side(table, roles, order, fresh, labels) if roles.snapshot else _one_each(table, roles, order, fresh)
    )
    dated, times = times is not None, times or _dates_beside(table)
    counted, index = Timeline(engine[rows]).position + 1.0, table.frame.index
    fleet = Fleet(
        source=table.name,
        roles=roles,
        units=units,
        engine=engine[rows],
        cycle=counted if dated or (roles.unit and not roles.cycle) else stamp[rows],
        row=rows + 2 if index.nlevels > 1 else index.to_numpy()[rows],
        conditions=np.ascontiguousarray(values[:, : len(roles.conditions)]),
        sensors=np.ascontiguousarray(values[:, len(roles.conditions) :]),
        categories=categories,
        labels=labels[rows],
        classes=classes,
        day=times.local[rows] if times else None,
        zone=times.zone[rows] if times and times.zone is not None else None,
        dated=dated,
        simulated=table.column(SIMULATED) is not None,
    )
    return replace(fleet, rul=_remaining_life(table, fleet, rows, run_to_failure))


def _units(table: Table, roles: Roles) -> tuple[tuple[str, ...], np.ndarray]:
    if roles.unit is None:
        return tuple(map(str, range(1, len(table.frame) + 1))), np.arange(len(table.frame))
    names = cells.names(table.frame[roles.unit])
    if names.isna().any():
        cells.refuse(table.frame[roles.unit], names.isna(), "names no engine. Fill it in, or remove the row.")
    return tuple(names.categories), names.codes.astype(np.int64)


def _stamps(table: Table, roles: Roles) -> tuple[np.ndarray, dates.Times | None]:
    """What orders the rows; and their times, if it is those."""
    if roles.cycle is None:
        return np.arange(1.0, len(table.frame) + 1) if roles.unit else np.ones(len(table.frame)), None
    column, times = table.frame[roles.cycle], None
    if dates.holds_dates(column):
        times = table.times(roles.cycle)
        stamps = times.local if times.zone is None else dates.in_utc(times.local, times.zone)
    else:
        stamps = table.numbers(roles.cycle)
    if not (np.abs(stamps) < 1e15).all():
        cells.refuse(column, ~(np.abs(stamps) < 1e15), "is no cycle or date. Fill it in, or remove the row.")
    # No engine has flown so often, so these are seconds or milliseconds since 1970.
    for per_day in (86_400, 86_400_000):
        if np.all((stamps > 7_000 * per_day) & (stamps < 50_000 * per_day)):
            if roles.rul:
                raise CellError(f"column {roles.cycle!r} holds Unix times, so `rul` has no unit. Count cycles in both.")
            return stamps / per_day, dates.Times(stamps / per_day, None)
    return stamps, times


def _dates_beside(table: Table) -> dates.Times | None:
    """Those of flights that have cycles too. Most results need none, so a flaw in them stops nothing yet."""
    name = table.column("date", "flight date", "flight_date")
    if name is None or not dates.holds_dates(table.frame[name]):
        return None
    try:
        return table.times(name)
    except CellError as error:
        note(f"The dates are left out. In {table.name}, {error}")
        return None


def _repeats(table: Table, roles: Roles, order: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
    """Exports that overlap repeat whole rows, though perhaps spelt in another way."""
    names = (*map(roles.column_of, roles.categories), *filter(None, [roles.snapshot]))
    codes = [own[order] for own in (*known, *(_names(table, name).codes for name in names))]
    numbers = _numbers(table, _numeric_columns(roles), order)
    again = pd.DataFrame(np.column_stack([*codes, numbers])).duplicated().to_numpy()
    if again.any():
        note(f"{again.sum():,} rows repeat others, and count once.")
    return again


def _numeric_columns(roles: Roles) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(roles.column_of, roles.conditions + roles.sensors)))


def _numbers(table: Table, names: tuple[str, ...], order: np.ndarray) -> np.ndarray:
    """Rows in this order x names."""
    values = np.empty((len(order), len(names)))
    spelt = [table.column(name) or name for name in names]
    for at, column in enumerate(parallel.each(table.numbers, spelt, values.nbytes)):
        values[:, at] = column[order]
    return values


def _names(table: Table, name: str) -> pd.Categorical:
    return cells.names(table.frame[table.column(name)])


def _one_each(table: Table, roles: Roles, order: np.ndarray, fresh: np.ndarray) -> _Rows:
    """A flight is one row, or a recording of which the cruise is averaged."""
    values, rows = _numbers(table, roles.conditions + roles.sensors, order), order[fresh]
    flight, phase = np.cumsum(fresh) - 1, roles.phase
    if fresh.all():
        if phase and table.column(phase.partition("=")[0]):
            values[~cruise.in_cruise(table, phase, order, flight)] = np.nan
    else:
        kind = None if phase else snapshots.likely_snapshot(table, str(roles.unit), str(roles.cycle))
        if kind or not (phase or len(fresh) >= cruise.SAMPLES_OF_A_RECORDING * fresh.sum()):
            at = int(np.argmin(fresh))
            remedy = (
                "Remove one. For a recording with many samples per flight, give --phase COLUMN=VALUE or --phase auto."
            )
            remedy = f"If those are its snapshots, give --snapshot {shlex.quote(kind)}." if kind else remedy
            raise _given_twice(table, roles, order[at - 1], order[at], "flight", remedy)
        kept = cruise.in_cruise(table, phase or cruise.AUTO, order, flight)
        if lacking := np.count_nonzero(np.bincount(flight, kept) == 0):
            note(f"{lacking:,} of {flight[-1] + 1:,} flights have no steady cruise, so their evidence is unknown.")
        values, rows[flight[kept]] = cruise.cruise_means(values, kept, flight), order[kept]
    return _Rows(roles, rows, values, {name: _names(table, name)[rows] for name in roles.categories})


def _side_by_side(table: Table, roles: Roles, order: np.ndarray, fresh: np.ndarray, labels: np.ndarray) -> _Rows:
    """A flight's snapshots in one row. A fault that any of them is labelled with is the flight's."""
    kind, kinds = snapshots.kinds_of(table, roles)
    flight, kind = np.cumsum(fresh) - 1, kind[order]
    row_of = np.full((flight[-1] + 1, len(kinds) + 1), -1)  # Flights x kinds, and last those that are left out.
    row_of[flight, kind] = order
    if (lost := (row_of[flight, kind] != order) & (kind >= 0)).any():
        at = lost.argmax()
        raise _given_twice(table, roles, order[at], row_of[flight[at], kind[at]], "snapshot", "Remove one.")
    if not roles.snapshots:
        if fresh.all() and len(kinds) > 1:
            raise InputError("no flight has two snapshots. Give --cycle a column that a flight's rows share.")
        varying = [name for name in roles.categories if _varies(_names(table, name).codes[order], flight)]
        roles = snapshots.with_kinds(roles, kinds, varying)

    def rows_for(name: str) -> np.ndarray:
        return row_of[:, kinds.index(name.removeprefix(roles.column_of(name) + AT))]

    names = roles.conditions + roles.sensors
    columns = _numeric_columns(roles)
    long = np.vstack([_numbers(table, columns, np.arange(len(table.frame))), np.full(len(columns), np.nan)])
    values = (
        np.array([long[rows_for(name), columns.index(roles.column_of(name))] for name in names])
        .reshape(len(names), len(row_of))
        .T
    )

    def rows_of_greatest(codes: np.ndarray) -> np.ndarray:
        return order[pd.Series(codes[order]).groupby(flight).idxmax().to_numpy()]

    categories = {}
    for name in roles.categories:
        own = _names(table, roles.column_of(name))
        categories[name] = own.take(
            rows_of_greatest(own.codes) if roles.column_of(name) == name else rows_for(name), allow_fill=True
        )
    return _Rows(roles, rows_of_greatest(labels), values, categories)


def _varies(codes: np.ndarray, flight: np.ndarray) -> bool:
    return bool(pd.Series(codes[codes >= 0]).groupby(flight[codes >= 0]).nunique().gt(1).any())


def _given_twice(table: Table, roles: Roles, first: int, second: int, what: str, remedy: str) -> CellError:
    earlier, again = table.frame.iloc[first], table.frame.iloc[second]
    return CellError(
        f"{cells.row_name(again.name)} gives the {what} of {cells.row_name(earlier.name)} again "
        f"(engine {again[roles.unit]}, {roles.cycle} {again[roles.cycle]}). {remedy}"
    )


def _labels(table: Table, roles: Roles) -> tuple[np.ndarray, tuple[str, ...]]:
    if roles.label is None:
        return np.full(len(table.frame), UNLABELLED, np.int16), ()
    found = cells.names(table.frame[roles.label])
    remedy = f"Is {roles.label!r} the column of faults? Name that with --label."
    limits.at_most(len(found.categories), limits.CLASSES, "different labels", remedy)
    if find(UNKNOWN, found.categories):
        note(f"Flights labelled {UNKNOWN!r} are taken as unlabelled.")
    healthy = [] if roles.nominal is None else [find(roles.nominal, found.categories) or roles.nominal]
    classes = (*healthy, *(name for name in found.categories if name not in healthy and key(name) != UNKNOWN))
    return found.set_categories(list(classes)).codes.astype(np.int16), classes


def _remaining_life(table: Table, fleet: Fleet, rows: np.ndarray, run_to_failure: bool) -> np.ndarray | None:
    roles = fleet.roles
    if not (roles.rul or roles.failed or run_to_failure):
        return None
    if not fleet.tracked:
        return None
    life = fleet.cycle[fleet.engines.ends][fleet.engine] - fleet.cycle
    if roles.rul:
        given = table.numbers(roles.rul)
        if (given < 0).any():
            cells.refuse(table.frame[roles.rul], given < 0, "is negative. Empty it if the engine is in service.")
        life = given[rows]
    if roles.failed:
        failed = np.bincount(fleet.engine, cells.flags(table.frame[roles.failed])[rows]) > 0
        life = np.where(failed[fleet.engine], life, np.nan)
    return life
