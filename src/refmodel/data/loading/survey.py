"""A first look at every file of a folder, to settle its roles and find which files share engines."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from refmodel.data.fleet import Fleet
from refmodel.data.io import cells
from refmodel.data.io.folders import table_files
from refmodel.data.io.tables import FILE, Table, TableForm, join_tables, read_file
from refmodel.data.loading import maintenance
from refmodel.data.loading.assign_roles import RoleOptions
from refmodel.data.loading.reading import read_fleet
from refmodel.errors import DataNote, EmptyTable, RoleNote, UnmatchedEngines, muted, note
from refmodel.files import PathLike
from refmodel.models.roles import Roles
from refmodel.names import key

_SAMPLE_ROWS, _LEAST_ROWS = 50_000, 50  # Of all files together, and of each.


class _Survey(NamedTuple):
    sample: Table  # The file's first rows, and a row with each label.
    units: list[str]


def open_folder(
    folder: PathLike, options: dict[str, Any], spread: Callable[..., Iterable[Any]]
) -> tuple[Roles, bool, list[Callable[[], Fleet]]]:
    """Its roles, whether it is simulated, and a loader for each part. `options` are those of `read_fleet`."""
    like, named = options["like"], RoleOptions(**{field.name: options[field.name] for field in fields(RoleOptions)})
    read = partial(
        read_file, expected=named.expected(like, options["monitors"]), encoding=options["encoding"], folder=folder
    )
    paths = table_files(folder)
    unit, label = (
        getattr(named, role) or getattr(like, role, None) or usual
        for role, usual in (("unit", "unit"), ("label", "fault"))
    )
    look = partial(_survey, read, unit, label, max(_SAMPLE_ROWS // len(paths), _LEAST_ROWS))
    surveys = {path: own for path, own in zip(paths, spread(look, paths), strict=True) if len(own.sample.frame)}
    if not surveys:
        raise EmptyTable("its files have no rows. Is this the right folder?", folder)
    sample = join_tables([own.sample for own in surveys.values()], str(folder))
    first = _roles_from(sample, options)
    units = list({key(name): name for own in surveys.values() for name in own.units}.values())
    for log in (options["events"], options["findings"]):
        if log is not None and first.roles.unit:
            maintenance.note_unmatched(log, TableForm(options["encoding"]), first.roles.unit, units)
    load = partial(_load, read, sample.columns, options | {"like": first.roles})
    return first.roles, first.simulated, [partial(load, group) for group in _sharing_engines(surveys)]


def _survey(read: Callable[[Path], Table], unit: str, label: str, rows: int, path: Path) -> _Survey:
    table = read(path)
    kept = np.arange(len(table.frame)) < rows
    if column := table.column(label):
        kept |= ~table.frame[column].duplicated().to_numpy()
    column = table.column(unit)
    by_file = [path.name.partition(".")[0]] * (key(unit) == FILE)
    return _Survey(
        replace(table, frame=table.frame[kept]),
        list(cells.names(table.frame[column]).categories) if column else by_file,
    )


def _roles_from(sample: Table, options: dict[str, Any]) -> Fleet:
    """Of what is noted about a sample, only its roles hold for the whole."""
    label = options["label"] or (None if options["findings"] is None else "none")
    without_logs: dict[str, Any] = options | {"events": None, "findings": None, "label": label}
    with warnings.catch_warnings(record=True, action="always", category=DataNote) as caught:
        fleet = read_fleet(sample, **without_logs)
    for warning in caught:
        if issubclass(warning.category, RoleNote):
            note(str(warning.message), RoleNote)
    return fleet


def _load(read: Callable[[Path], Table], columns: list[str], options: dict[str, Any], paths: list[Path]) -> Fleet:
    with muted(UnmatchedEngines):
        return read_fleet(join_tables([*map(read, paths)], columns=columns), **options)


def _sharing_engines(surveys: dict[Path, _Survey]) -> list[list[Path]]:
    """The files in groups, so that all flights of an engine are in one group."""
    paths, first_file = list(surveys), dict[str, int]()
    pairs = {
        (at, first_file.setdefault(key(name), at)) for at, path in enumerate(paths) for name in surveys[path].units
    }
    graph = sparse.coo_array((np.ones(len(pairs)), np.array([*pairs], int).reshape(-1, 2).T), (len(paths),) * 2)
    count, group = connected_components(graph, directed=False)
    return [[paths[at] for at in np.flatnonzero(group == number)] for number in range(count)]
