"""From a table to a fleet. Everything is checked here, once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.io.tables import Source, Table, TableForm
from refmodel.data.loading import cruise, maintenance
from refmodel.data.loading.assign_roles import Names, RoleOptions, recall_roles, settle_roles, several
from refmodel.data.loading.flights import flights_of
from refmodel.data.loading.giveaways import without_giveaways
from refmodel.data.loading.snapshots import likely_snapshot
from refmodel.errors import located
from refmodel.models.roles import Roles
from refmodel.names import key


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
    snapshot: str | None = None,
    run_to_failure: bool = False,
    findings: Source | None = None,
    events: Source | None = None,
    encoding: str | None = None,
    dates: str | None = None,
    learning: bool = True,
    monitors: Sequence[str] = (),
) -> Fleet:
    """Read and check a table with one row per flight.

    For each role, None takes the default and "none" means that there is no such column. A list of columns may also
    be comma-separated text.

    Parameters
    ----------
    source : A DataFrame, a file (CSV, TSV, xlsx, Parquet, ARFF or C-MAPSS), a folder of files, or a list of them.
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
    snapshot : For flights with a few rows, such as takeoff and cruise, the column that names each row's kind.
    run_to_failure : Every engine's history ends in failure.
    findings : A table of shop findings, in place of labels.
    events : The maintenance log.
    encoding : Of text files that are neither UTF-8 nor UTF-16; Windows-1252 by default.
    dates : "day-first", "month-first" or "year-first", for dates whose order a table does not show.
    learning : If False, a role that is not found is left out, rather than asked for.
    monitors : Columns that hold monitors' states rather than readings.

    Examples
    --------
    >>> from refmodel import read_fleet, simulate
    >>> export = simulate(engines=3, flights=20, faulty=0).flights.rename(columns={"unit": "ESN"})
    >>> read_fleet(export, unit="ESN", features=["T48", "Wf"])
    <Fleet of 3 engines and 60 flights from the table>
    """
    named = unit, cycle, label, nominal, conditions, indicators, features, categorical, failed, phase, snapshot
    options, form = RoleOptions(*named), TableForm(encoding, dates)
    table = form.read(source, options.expected(like, monitors))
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
        fleet = flights_of(table, settled, run_to_failure)
    if like is None and options.features is None:
        fleet = without_giveaways(fleet, [*monitors, *several(table, options.categorical)])
    if events is not None:
        fleet = maintenance.with_events(fleet, events, form)
    if findings is not None:
        fleet = maintenance.with_findings(fleet, findings, form)
    return fleet if fleet.rul is None or fleet.roles.rul else _last_life_only(fleet, fleet.rul)


def _is_recording(table: Table, options: RoleOptions) -> bool:
    unit, cycle = table.column(options.unit or "unit"), table.column(options.cycle or "cycle")
    if options.snapshot or not (unit and cycle and table.column("Mach") and table.column("alt", "altitude")):
        return False
    sample = table.frame[[unit, cycle]].iloc[:200_000]
    many = len(sample) >= cruise.SAMPLES_OF_A_RECORDING * len(sample.drop_duplicates())
    return many and not likely_snapshot(table, unit, cycle)


def _last_life_only(fleet: Fleet, rul: np.ndarray) -> Fleet:
    """A history that ends in failure says nothing of how long the engine would have lasted before a repair."""
    run = fleet.lives().run
    return replace(fleet, rul=np.where(run == run[fleet.engines.ends][fleet.engine], rul, np.nan))
