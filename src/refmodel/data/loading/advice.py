"""Which options to suggest for roles that were not found. A suggestion is right, or there is none."""

import re
import shlex

import pandas as pd

from refmodel import limits
from refmodel.data.io import cells, dates
from refmodel.data.io.tables import SHEET, Table
from refmodel.data.loading.snapshots import likely_snapshot
from refmodel.models.roles import Roles
from refmodel.names import find, key, listing

_NUMBER = r"( (id|no|nr|num|number|name|sn|s n|serial|serial (no|number)))?"
# Each matches a whole name in lower case, with spaces between its words and without units. The likeliest come first.
_NAMES = {
    "unit": (
        rf"(esn|eng|engine){_NUMBER}",
        rf"(unit|asset|motor|machine|pump|equipment|serial|sn|s n){_NUMBER}",
        rf"tail{_NUMBER}|id",
    ),
    "cycle": (
        r"(engine |total )?(cycles?|csn)( since new| no| number| count)?|time (in )?cycles",
        rf"(flight|flt|seq|sequence){_NUMBER}|(engine |flight |operating )?hours( since new)?|tsn",
        r"(flight )?(date|day|time|datetime|date time|timestamp)",
    ),
    "label": (
        r"(true )?(fault|failure)( (type|mode|class|label|name|code))?|machine failure",
        r"label|class|target|diagnosis|status",
    ),
    "nominal": (r"nominal|healthy?|normal|ok|good|none|no (fault|failure)( found)?|nff|negative|0|false",),
    "conditions": (
        r"(pressure )?(alt|altitude)|mach( no| number)?|mn|tra|throttle|thrust|(op )?setting ?\d|load|n1[ck]?|fan speed"
        r"|oat|tat|sat|t2|p2|pt2|pamb|(ambient|air|total air) (temp|temperature|pressure)",
    ),
}
_MEANING = {
    "unit": "the column that names the engine (none: rows are independent)",
    "cycle": "the column that orders the flights (none: they are in order)",
    "snapshot": "the column that tells a flight's rows apart, such as takeoff and cruise",
    "label": "the column of true faults (none: the fleet is mostly healthy; or give --findings or --failed)",
    "nominal": "the label that means healthy (none: there is no such label)",
    "conditions": "the columns of operating conditions (none: there are none)",
}


def advice_on(table: Table, roles: Roles, unsaid: set[str], needs_label: bool) -> str:
    """Empty if nothing is lacking. `unsaid` holds the roles for which the user gave no option."""
    frame, arff = table.frame, table.kind == "arff"
    free = [name for name in table.columns if name not in (roles.unit, roles.cycle, roles.label, roles.snapshot)]
    lacking: dict[str, tuple[list[str], list[str]]] = {}  # What could have each role, and what surely has.
    if roles.unit is None and "unit" in unsaid and not arff:
        repeating = [name for name in free if frame[name].nunique() <= len(frame) / 2]
        by_origin = [SHEET] * (SHEET in table.origins)
        lacking["unit"] = free, (_likely("unit", repeating) or _likely("unit", free) or by_origin)[:1]
    if roles.cycle is None and "cycle" in unsaid and (roles.unit or lacking):
        ordered = [name for name in free if cells.holds_numbers(frame[name]) or dates.holds_dates(frame[name])]
        lacking["cycle"] = ordered, _likely("cycle", ordered)[:1]
    unit, cycle = (getattr(roles, role) or _sure(lacking, role) for role in ("unit", "cycle"))
    if lacking and unit and cycle and not roles.snapshot and (kind := likely_snapshot(table, unit, cycle)):
        lacking["snapshot"] = [kind], [kind]
    if roles.label is None and needs_label:
        few = [name for name in reversed(free) if _could_be_labels(frame[name])]
        lacking["label"] = few, _likely("label", few)[:1]
    label = roles.label or _sure(lacking, "label")
    labels = list(cells.names(frame[label]).value_counts().sort_values().index[::-1]) if label else []
    if needs_label and not labels and (roles.label or lacking.keys() == {"label"}):
        return (
            "no column holds the true faults. Give --label, --findings, --failed or --run-to-failure. "
            "`learn` and `diagnose` also take --label none, for a fleet that is mostly healthy."
        )
    if labels and not find("nominal", labels) and "nominal" in unsaid and not arff:
        lacking["nominal"] = labels, _likely("nominal", labels)[:1]
    if "label" in lacking and not label:
        lacking["label"] = lacking["label"][0], ["none"]
    continuous = any(frame[name].iloc[:5000].nunique() > 10 for name in roles.sensors)
    if not roles.conditions and "conditions" in unsaid and continuous and not arff:
        lacking["conditions"] = list(roles.sensors), _likely("conditions", list(roles.sensors))
    return _in_words(lacking) if lacking else ""


def _sure(lacking: dict[str, tuple[list[str], list[str]]], role: str) -> str | None:
    return next(iter(lacking[role][1]), None) if role in lacking else None


def _could_be_labels(column: pd.Series) -> bool:
    return column.nunique() <= min(limits.CLASSES, max(len(column) // 5, 5))


def _likely(role: str, among: list[str]) -> list[str]:
    def words(name: str) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*?[)\]]", "", name))
        bare = re.sub(r"[\W_]+", " ", key(spaced)).strip()
        return re.sub(r"^(sensed|measured|mean|avg) | (ft|m|k|c|degc|degr|psia?|pct|rpm)$", "", bare)

    return [name for pattern in _NAMES[role] for name in among if re.fullmatch(pattern, words(name))]


def _in_words(lacking: dict[str, tuple[list[str], list[str]]]) -> str:
    lines = ["some roles were not found under their default names."]
    for role, (among, sure) in lacking.items():
        seen = listing(dict.fromkeys(name for name in sure + among if name in among), 12)
        lines.append(f"  --{role}: {_MEANING[role]}." + f" Seen: {seen}" * bool(seen))
    if options := [f"--{role} {shlex.quote(','.join(sure))}" for role, (_, sure) in lacking.items() if sure]:
        lines += ["Check these likely options, and add them:", "  " + " ".join(options)]
    if unsure := [f"--{role}" for role, (_, sure) in lacking.items() if not sure]:
        lines.append(f"No name suggests {' or '.join(unsure)}. Name yours, or give none.")
    return "\n".join(lines)
