"""Settling the roles from the user's options and the default names."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from refmodel import limits
from refmodel.data.io import cells, dates
from refmodel.data.io.tables import Table
from refmodel.errors import CellError, InputError, note
from refmodel.models.roles import Roles
from refmodel.names import choose, find, key, listing

CONDITIONS = ("alt", "Mach", "TRA", "T2", "P2")
SIMULATED = "simulated"  # The column by which a simulated table says so.
_RECORDING = ("time", "time_s", "seconds", "sample", "timestamp", "phase")
_HINTS = {
    "unit": r"unit|engine|esn|serial|asset|tail|motor|machine|\bid\b|_id",
    "cycle": r"cycle|flight|flt|date|time|csn|day|hour|seq",
    "label": r"fault|label|class|status|state|mode|diagnos|target|condition|failure",
    "nominal": r"nominal|health|normal|^ok|good|none|no.?fault|^0$|negative",
    "conditions": r"alt|mach|^mn$|^tra|^thr|setting|ambient|oat|^tat|load|^t2\b|^p2\b|^op",
}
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

    def expected(self) -> list[str]:
        named = (name for field in fields(self) for name in _split(getattr(self, field.name)))
        return ["unit", "cycle", "fault", "rul", *CONDITIONS, *named]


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
    roles = replace(roles, failed=_one(table, options.failed, None), nominal=_nominal(table, label, options))
    roles = _with_features(table, roles, options, set(map(key, monitors)))
    advice = _lacking(table, roles, options, learning and needs_label and not (roles.rul or roles.failed))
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
    wanted = [*known.conditions, *known.features]
    wanted += [name for name, given in ((known.unit, options.unit), (known.cycle, options.cycle)) if name and not given]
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
    return replace(roles, phase=options.phase or known.phase)


def _nominal(table: Table, label: str | None, options: RoleOptions) -> str | None:
    if label is None:
        return None if key(options.nominal) == "none" and options.nominal else options.nominal or "nominal"
    labels = list(cells.names(table.frame[label]).categories)
    if options.nominal is None or key(options.nominal) == "none":
        return find(options.nominal or "nominal", labels)
    return choose(options.nominal, labels, "label")


def _with_features(table: Table, roles: Roles, options: RoleOptions, monitors: set[str]) -> Roles:
    own = [name for name in (roles.unit, roles.cycle, roles.label, roles.rul, roles.failed) if name]
    chosen = several(table, options.features)
    indicators = several(table, options.indicators)
    categorical = several(table, options.categorical)
    taken = [*own, *roles.conditions]
    twice = [name for name in taken if taken.count(name) > 1 or name in chosen + indicators]
    if twice:
        raise CellError(f"column {twice[0]!r} has two roles. Give it one.")
    taken += [table.column(name) or "" for name in (SIMULATED, *(_RECORDING if roles.phase else ()))]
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
    note(f"Column {name!r} holds {reason}, and is not used as evidence.")
    return False


def _lacking(table: Table, roles: Roles, options: RoleOptions, needs_label: bool) -> str:
    arff = table.kind == "arff"
    free = [n for n in table.columns if n not in (roles.unit, roles.cycle, roles.label)]
    lacking: dict[str, list[str]] = {}
    if roles.unit is None and options.unit is None and not arff:
        lacking["unit"] = free
    if roles.cycle is None and options.cycle is None and (roles.unit or lacking):
        lacking["cycle"] = free
    label, most = roles.label, min(limits.CLASSES, max(len(table.frame) // 5, 5))
    if label is None and needs_label:
        lacking["label"] = [name for name in reversed(free) if table.frame[name].nunique() <= most]
        label = next(iter(_likely("label", lacking["label"])), None)
    labelled = label is not None and len(cells.names(table.frame[label]).categories) > 0
    if needs_label and not labelled and (roles.label or lacking.keys() == {"label"}):
        return (
            "no column holds the true faults. Give --label, --findings, --failed or --run-to-failure. "
            "`learn` and `diagnose` also take --label none, for a fleet that is mostly healthy."
        )
    if labelled and _nominal(table, label, RoleOptions()) is None and options.nominal is None and not arff:
        lacking["nominal"] = list(cells.names(table.frame[label]).value_counts().sort_values().index[::-1])
    continuous = any(table.frame[name].iloc[:5000].nunique() > 10 for name in roles.sensors)
    if not roles.conditions and options.conditions is None and continuous and not arff:
        lacking["conditions"] = list(roles.sensors)
    return _advice(lacking) if lacking else ""


def _likely(role: str, among: list[str]) -> list[str]:
    return [name for name in among if re.search(_HINTS[role], key(name))]


def _advice(lacking: dict[str, list[str]]) -> str:
    meaning = {
        "unit": "the column that names the engine (none: rows are independent)",
        "cycle": "the column that orders the flights (none: they are in order)",
        "label": "the column of true faults (none: the fleet is mostly healthy; or give --findings or --failed)",
        "nominal": "the label that means healthy (none: there is no such label)",
        "conditions": "the columns of operating conditions (none: there are none)",
    }
    lines = ["some roles were not found under their default names."]
    guesses = []
    used = set()
    for role, among in lacking.items():
        likely = [name for name in _likely(role, among) if name not in used]
        guess = likely if role == "conditions" else likely[:1]
        used.update(guess)
        guesses.append(f"--{role} {shlex.quote(','.join(guess) or 'none')}")
        lines.append(f"  --{role}: {meaning[role]}. Seen: {listing(dict.fromkeys(likely + among), 12)}")
    return "\n".join([*lines, "Check these likely options, and add them:", "  " + " ".join(guesses)])
