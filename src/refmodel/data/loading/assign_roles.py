"""Settling the roles from the user's options and the default names."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from refmodel import limits
from refmodel.data.io import cells, dates
from refmodel.data.io.tables import Table
from refmodel.data.loading.advice import advice_on
from refmodel.data.loading.cruise import RECORDING
from refmodel.errors import CellError, InputError, RoleNote, note
from refmodel.models.roles import Roles
from refmodel.names import choose, find, key, listing

CONDITIONS = ("alt", "Mach", "TRA", "T2", "P2")
SIMULATED = "simulated"  # The column by which a simulated table says so.
Names = str | Sequence[str] | None


@dataclass(frozen=True)
class RoleOptions:
    """None asks for the default, and "none" for no such role. Lists may be comma-separated text."""

    unit: str | None = None
    cycle: str | None = None
    label: str | None = None
    nominal: str | None = None
    conditions: Names = None
    indicators: Names = None
    features: Names = None
    categorical: Names = None
    failed: str | None = None
    phase: str | None = None
    snapshot: str | None = None

    def expected(self, like: Roles | None, monitors: Sequence[str]) -> list[str]:
        """Names that the header is likely to hold."""
        known = [*map(like.column_of, like.features), like.unit or "", like.cycle or ""] if like else []
        named = (name for field in fields(self) for name in _split(getattr(self, field.name)))
        return ["unit", "cycle", "fault", "rul", *CONDITIONS, *named, *monitors, *known]


def _split(names: Names) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names or ()
    return [str(part) for part in parts if key(part) not in ("", "none")]


def several(table: Table, names: Names) -> tuple[str, ...]:
    whole = table.column(names) if isinstance(names, str) else None  # A name may itself hold a comma.
    return (whole,) if whole else tuple(dict.fromkeys(choose(n, table.columns, "column") for n in _split(names)))


def _one(table: Table, given: str | None, default: str | None) -> str | None:
    if given is None:
        return table.column(default) if default else None
    return None if key(given) == "none" else choose(given, table.columns, "column")


def settle_roles(
    table: Table, options: RoleOptions, learning: bool, needs_label: bool, monitors: Sequence[str]
) -> Roles:
    """Roles for a table seen afresh. For learning, a role that is needed but not found stops the work."""
    arff = table.kind == "arff"
    unit = _one(table, options.unit, None if arff else "unit")
    label = _one(table, options.label, table.columns[-1] if arff else "fault")
    roles = Roles(unit, _one(table, options.cycle, None if arff and not unit else "cycle"), label)
    found = tuple(filter(None, (table.column(name) for name in CONDITIONS if not arff)))
    named = [
        name for given in (options.features, options.indicators, options.categorical) for name in several(table, given)
    ]
    named += filter(None, (find(name, monitors) and name for name in found))
    conditions = several(table, options.conditions)
    if options.conditions is None:
        conditions = tuple(name for name in found if name not in named)
    roles = replace(roles, conditions=conditions, rul=table.column("rul"), phase=options.phase)
    roles = replace(roles, snapshot=_one(table, options.snapshot, None))
    roles = replace(roles, failed=_one(table, options.failed, None), nominal=_nominal(table, label, options))
    roles = _with_features(table, roles, options, set(map(key, monitors)))
    unsaid = {name for name, given in vars(options).items() if given is None}
    advice = advice_on(table, roles, unsaid, learning and needs_label and not (roles.rul or roles.failed))
    if learning and advice:
        raise InputError(advice)
    if learning and not roles.features:
        raise InputError("no column is left as evidence. Name some with --features.")
    limits.at_most(
        len(roles.sensors) if learning else 0,
        limits.SENSORS,
        "numeric features",
        "Choose some with --features.",
    )
    return replace(roles, advice=advice)


def recall_roles(table: Table, known: Roles, options: RoleOptions) -> Roles:
    """A model's roles, under this table's spelling of them."""
    if options.snapshot and not known.snapshot:
        raise InputError(
            "the model was learned without snapshots. Learn it with --snapshot, or keep one row per flight."
        )
    wanted = list(dict.fromkeys(map(known.column_of, (*known.conditions, *known.features))))
    wanted += [
        name for role in ("unit", "cycle", "snapshot") if (name := getattr(known, role)) and not getattr(options, role)
    ]
    absent = [name for name in wanted if table.column(name) is None]
    if absent:
        spare = [name for name in table.columns if not find(name, [*wanted, known.label or "", "rul", SIMULATED])]
        raise InputError(
            f"the model needs the column {listing(map(repr, absent))}. Rename it, or add it with empty cells if it "
            f"was not recorded. Columns that the model does not know: {listing(spare) or 'none'}."
        )
    unit = _one(table, options.unit, known.unit)
    cycle = _one(table, options.cycle, known.cycle)
    label = _one(table, options.label, known.label)
    failed = _one(table, options.failed, known.failed)
    roles = replace(known, unit=unit, cycle=cycle, label=label, failed=failed, rul=table.column("rul"))
    return replace(roles, phase=options.phase or known.phase, snapshot=_one(table, options.snapshot, known.snapshot))


def _nominal(table: Table, label: str | None, options: RoleOptions) -> str | None:
    if label is None:
        return None if key(options.nominal) == "none" and options.nominal else options.nominal or "nominal"
    labels = list(cells.names(table.frame[label]).categories)
    if options.nominal is None or key(options.nominal) == "none":
        return find(options.nominal or "nominal", labels)
    return choose(options.nominal, labels, "label")


def _with_features(table: Table, roles: Roles, options: RoleOptions, monitors: set[str]) -> Roles:
    own = [name for name in (roles.unit, roles.cycle, roles.label, roles.rul, roles.failed, roles.snapshot) if name]
    chosen = several(table, options.features)
    indicators = several(table, options.indicators)
    categorical = several(table, options.categorical)
    taken = [*own, *roles.conditions]
    twice = [name for name in taken if taken.count(name) > 1 or name in chosen + indicators]
    if twice:
        raise CellError(f"column {twice[0]!r} has two roles. Give it one.")
    taken += [table.column(name) or "" for name in (SIMULATED, *(RECORDING if roles.phase else ()))]
    taken += table.origins
    taken.append(table.column((roles.phase or "").partition("=")[0]) or "")
    states = tuple(name for name in table.columns if key(name) in monitors and name not in taken)
    categorical += states
    if options.features is None:
        chosen = tuple(n for n in table.columns if n not in taken and (n in categorical or _is_evidence(table, n)))
    features = tuple(dict.fromkeys(chosen + indicators + states))
    sensors = tuple(n for n in features if n not in categorical and _holds_readings(table, n))
    categories = tuple(name for name in features if name not in sensors)
    return replace(roles, sensors=sensors, categories=categories, indicators=indicators)


def _holds_readings(table: Table, name: str) -> bool:
    """Numbers other than a monitor's two states, 0 and 1, and its -1 for unknown."""
    column = table.frame[name]
    if not cells.holds_numbers(column):
        return False
    if not column.iloc[:50].astype("string").str.fullmatch(r"\s*(-?[01]([.,]0*)?|\D*)\s*").fillna(True).all():
        return True
    values = table.numbers(name)
    found = set(np.unique(values[~np.isnan(values)]).tolist())
    return not {0, 1} <= found <= {-1, 0, 1}


def _is_evidence(table: Table, name: str) -> bool:
    column = table.frame[name]
    if dates.holds_dates(column):
        reason = "dates"
    elif cells.holds_numbers(column) or column.nunique() <= min(limits.STATES, max(len(column) // 2, 20)):
        return True
    elif column.astype(str).str.match(r"\s*[+-]?\d+[.,]\d").mean() > 0.5:
        return bool(len(table.numbers(name)))  # Readings with a unit attached: this names the first one.
    else:
        reason = "free text"
    note(f"Column {name!r} holds {reason}, and is not used as evidence.", RoleNote)
    return False
