"""Monitor states, as people type them and as thresholds give them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from refmodel.data.columns import Column, Columns, as_numbers
from refmodel.data.io.cells import EMPTY
from refmodel.errors import CellError, InputError, note
from refmodel.models.reference import Monitor, Threshold
from refmodel.names import key, listing
from refmodel.reasoner.reference.links import EXONERATES, INDICTS, SILENT

_STATES = dict.fromkeys(("1", "fail", "failed", "true", "yes", "indicts", "indict"), INDICTS)
_STATES |= dict.fromkeys(("0", "pass", "passed", "false", "no", "ok", "exonerates", "exonerate"), EXONERATES)
_STATES |= dict.fromkeys(("-1", "unknown", "none", *EMPTY), SILENT)
_REMEDY = "Use 1 or fail, 0 or pass, and -1, unknown or nothing."


def state_of(value: object, monitor: str) -> int:
    state = _STATES.get(key(value).removesuffix(".0"))
    if state is None:
        raise InputError(f"{value!r} is not a state of the monitor {monitor!r}. {_REMEDY}")
    return state


def past(threshold: Threshold, values: np.ndarray) -> np.ndarray:
    low = -np.inf if threshold.below is None else threshold.below
    high = np.inf if threshold.above is None else threshold.above
    return np.where(np.isnan(values), SILENT, (values < low) | (values > high)).astype(np.int8)


def reads_own_column(name: str, monitor: Monitor) -> bool:
    """A monitor named after its own indicator takes that column for readings, not for states."""
    return monitor.when is None or key(monitor.when.indicator) != key(name)


def table_states(monitors: Mapping[str, Monitor], columns: Columns, rows: np.ndarray) -> np.ndarray:
    """Flights x monitors: from the column of a monitor's name, or else from its threshold."""
    by_key = {key(name): column for name, column in columns.items()}
    states, absent = np.full((len(monitors), len(rows)), SILENT, np.int8), []
    for at, (name, monitor) in enumerate(monitors.items()):
        if key(name) in by_key and reads_own_column(name, monitor):
            states[at] = _typed_states(name, by_key[key(name)], rows)
        elif monitor.when and key(monitor.when.indicator) in by_key:
            states[at] = past(monitor.when, as_numbers(monitor.when.indicator, by_key[key(monitor.when.indicator)]))
        elif not monitor.members:
            absent.append(f"{name} (or {monitor.when.indicator})" if monitor.when else name)
    if len(absent) == sum(not monitor.members for monitor in monitors.values()):
        raise InputError(f"no column feeds any monitor. The model looks for: {listing(absent)}.")
    if absent:
        note(f"No column feeds these monitors, so they read unknown: {listing(absent)}.")
    return np.ascontiguousarray(states.T)


def _typed_states(name: str, column: Column, rows: np.ndarray) -> np.ndarray:
    codes, found = pd.factorize(column)
    states = []
    for code, value in enumerate(found.tolist()):
        try:
            states.append(state_of(value, name))
        except InputError as error:
            raise CellError(f"row {rows[np.argmax(codes == code)]}: {error}") from None
    return np.array([*states, SILENT], np.int8)[codes]
