"""From a table to a fleet. Everything is checked here, once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from refmodel import limits, parallel
from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.io import cells, dates
from refmodel.data.io.tables import Source, Table, read_table
from refmodel.data.loading import cruise, maintenance
from refmodel.data.loading.assign_roles import SIMULATED, Names, RoleOptions, recall_roles, settle_roles, several
from refmodel.data.loading.giveaways import without_giveaways
from refmodel.data.timeline import Timeline
from refmodel.errors import CellError, located, note
from refmodel.models.diagnosis import UNKNOWN
from refmodel.models.roles import Roles
from refmodel.names import find, key

_SAMPLES_OF_A_RECORDING = 5  # Per flight. With fewer, a repeated flight is taken for a mistake.


def read_fleet(
    source: Source | Table,
    *,
    like: Roles | None = None,
    unit: str | None = None,
    cycle: str | None = None,
    label: str | None = None,
    nominal: str | None = None,
    conditions: Names = None,
    indicators: Names = None,
    features: Names = None,
    categorical: Names = None,
    failed: str | None = None,
    phase: str | None = None,
    run_to_failure: bool = False,
    findings: Source | None = None,
    events: Source | None = None,
    encoding: str = "utf-8",
    learning: bool = True,
    monitors: Sequence[str] = (),
) -> Fleet:
    """Read and check a table with one row per flight.

    For each role, None takes the default and "none" means that there is no such column. A list of columns may also
    be comma-separated text.

    Parameters
    ----------
    source : A DataFrame, a file (CSV, TSV, xlsx, Parquet, ARFF or C-MAPSS), or a folder of Parquet files.
    like : A learned model's `roles`, to read new flights for it.
    unit : The column that names the engine; `unit` by default.
    cycle : The column that orders the flights, as numbers or dates; `cycle` by default.
    label : The column of true faults; `fault` by default.
    nominal : The label that means healthy; `nominal` by default.
    conditions : The operating conditions; by default those of alt, Mach, TRA, T2 and P2 that are present.
    indicators : The condition indicators among the features.
    features : The evidence; by default all other columns.
    categorical : Features whose numbers are categories.
    failed : A column that is true for engines whose history ends in failure.
    phase : For recordings with many rows per flight, "COLUMN=VALUE" or "auto": the rows to average.
    run_to_failure : Every engine's history ends in failure.
    findings : A table of shop findings, in place of labels.
    events : The maintenance log.
    encoding : Of text files.
    learning : If False, a role that is not found is left out, rather than asked for.
    monitors : Columns that hold monitors' states rather than readings.

    Examples
    --------
    >>> from refmodel import read_fleet, simulate
    >>> export = simulate(engines=3, flights=20, faulty=0).flights.rename(columns={"unit": "ESN"})
    >>> read_fleet(export, unit="ESN", features=["T48", "Wf"])
    <Fleet of 3 engines and 60 flights from the table>
    """
    options = RoleOptions(unit, cycle, label, nominal, conditions, indicators, features, categorical, failed, phase)
    expected = [*options.expected(), *monitors] + ([*like.features, like.unit or "", like.cycle or ""] if like else [])
    table = source if isinstance(source, Table) else read_table(source, expected, encoding)
    run_to_failure |= table.kind == "cmapss" and Path(table.name).name.lower().startswith("train")
    with located(table.name):
        if like is None and options.phase is None and _is_recording(table, options):
            options = replace(options, phase=cruise.AUTO)
        unlabelled = options.label is not None and key(options.label) == "none"
        if unlabelled or (findings is not None and options.label is None):
            table = replace(table, frame=table.frame.drop(columns=table.column("fault") or []))
        needs_label = findings is None and not (run_to_failure or unlabelled)
        settled = (
            recall_roles(table, like, options)
            if like
            else settle_roles(table, options, learning, needs_label, monitors)
        )
        fleet = _flights(table, settled, run_to_failure)
    if like is None and options.features is None:
        fleet = without_giveaways(fleet, [*monitors, *several(table, options.categorical)])
    if events is not None:
        fleet = maintenance.with_events(fleet, events, encoding)
    if findings is not None:
        fleet = maintenance.with_findings(fleet, findings, encoding)
    return fleet if fleet.rul is None or fleet.roles.rul else _last_life_only(fleet, fleet.rul)


def _is_recording(table: Table, options: RoleOptions) -> bool:
    needed = [table.column(name) for name in (options.unit or "unit", options.cycle or "cycle", "Mach")]
    if None in needed or table.column("alt", "altitude") is None:
        return False
    sample = table.frame[needed[:2]].iloc[:200_000]
    return len(sample) >= _SAMPLES_OF_A_RECORDING * len(sample.drop_duplicates())


def _flights(table: Table, roles: Roles, run_to_failure: bool) -> Fleet:
    units, engine = _units(table, roles)
    stamp, dated = _stamps(table, roles)
    ordered = (np.diff(engine) > 0) | ((np.diff(engine) == 0) & (np.diff(stamp) >= 0))
    order = np.arange(len(engine)) if ordered.all() else np.lexsort((stamp, engine))
    fresh = (np.diff(engine[order], prepend=-1) != 0) | (np.diff(stamp[order], prepend=np.nan) != 0)
    names = [table.column(name) or name for name in roles.conditions + roles.sensors]
    values = np.empty((len(order), len(names)))
    for at, column in enumerate(parallel.each(table.numbers, names, values.nbytes)):
        values[:, at] = column if ordered.all() else column[order]
    rows = order[fresh]
    if not fresh.all():
        values, rows = _one_row_per_flight(table, roles, order, fresh, values)
    elif roles.phase and table.column(roles.phase.partition("=")[0]):
        values[~cruise.in_cruise(table, roles.phase, order, np.arange(len(order)))] = np.nan
    counted = Timeline(engine[rows]).position + 1.0
    date = None if dated else table.column("date")
    day = dates.days(table.frame[date]) if date and dates.holds_dates(table.frame[date]) else None
    labels, classes = _labels(table, roles)
    fleet = Fleet(
        source=table.name,
        roles=roles,
        units=units,
        engine=engine[rows],
        cycle=counted if dated or (roles.unit and not roles.cycle) else stamp[rows],
        row=table.frame.index.to_numpy()[rows],
        conditions=np.ascontiguousarray(values[:, : len(roles.conditions)]),
        sensors=np.ascontiguousarray(values[:, len(roles.conditions) :]),
        categories={name: cells.names(table.frame[table.column(name)])[rows] for name in roles.categories},
        labels=labels[rows],
        classes=classes,
        day=stamp[rows] if dated else None if day is None else day[rows],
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


def _stamps(table: Table, roles: Roles) -> tuple[np.ndarray, bool]:
    if roles.cycle is None:
        return np.arange(1.0, len(table.frame) + 1) if roles.unit else np.ones(len(table.frame)), False
    column = table.frame[roles.cycle]
    if dates.holds_dates(column):
        return dates.days(column), True
    cycles = table.numbers(roles.cycle)
    if not (np.abs(cycles) < 1e15).all():
        cells.refuse(column, ~(np.abs(cycles) < 1e15), "is no cycle. Fill it in, or remove the row.")
    # No engine has flown so often, so these are seconds or milliseconds since 1970.
    for per_day in (86_400, 86_400_000):
        if np.all((cycles > 7_000 * per_day) & (cycles < 50_000 * per_day)):
            if roles.rul:
                raise CellError(f"column {roles.cycle!r} holds Unix times, so `rul` has no unit. Count cycles in both.")
            return cycles / per_day, True
    return cycles, False


def _one_row_per_flight(
    table: Table, roles: Roles, order: np.ndarray, fresh: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cruise means, and a row of each flight from which to take its labels."""
    flight = np.cumsum(fresh) - 1
    phase = roles.phase or (cruise.AUTO if len(fresh) >= _SAMPLES_OF_A_RECORDING * fresh.sum() else None)
    if phase is None:
        at = int(np.argmin(fresh))
        earlier, again = table.frame.iloc[order[at - 1]], table.frame.iloc[order[at]]
        raise CellError(
            f"row {again.name} gives the flight of row {earlier.name} again (engine {again[roles.unit]}, "
            f"{roles.cycle} {again[roles.cycle]}). Remove one. For a recording with many samples per flight, "
            "give --phase COLUMN=VALUE or --phase auto."
        )
    kept = cruise.in_cruise(table, phase, order, flight)
    lacking = np.count_nonzero(np.bincount(flight, kept) == 0)
    if lacking:
        note(f"{lacking:,} of {flight[-1] + 1:,} flights have no steady cruise, so their evidence is unknown.")
    rows = order[fresh]
    rows[flight[kept]] = order[kept]
    return cruise.cruise_means(values, kept, flight), rows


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


def _last_life_only(fleet: Fleet, rul: np.ndarray) -> Fleet:
    """A history that ends in failure says nothing of how long the engine would have lasted before a repair."""
    run = fleet.lives().run
    return replace(fleet, rul=np.where(run == run[fleet.engines.ends][fleet.engine], rul, np.nan))
