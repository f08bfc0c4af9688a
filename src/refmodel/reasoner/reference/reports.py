"""Monitor states, as people type them and as thresholds give them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel.data.columns import Column, Columns, as_numbers
from refmodel.data.indicators.constants import BLOCK, RUN
from refmodel.data.io.cells import EMPTY
from refmodel.data.timeline import Timeline
from refmodel.errors import CellError, InputError
from refmodel.models.reference import Monitor, Threshold
from refmodel.names import key
from refmodel.reasoner.reference.links import EXONERATES, INDICTS, SILENT, Links

_STATES = dict.fromkeys(("1", "fail", "failed", "true", "yes", "indicts", "indict"), INDICTS)
_STATES |= dict.fromkeys(("0", "pass", "passed", "false", "no", "ok", "exonerates", "exonerate"), EXONERATES)
_STATES |= dict.fromkeys(("-1", "unknown", "none", *EMPTY), SILENT)
_REMEDY = "Use 1 or fail, 0 or pass, and -1, unknown or nothing."


def spelt_state(value: object) -> int | None:
    return _STATES.get(key(value).removesuffix(".0"))


def state_of(value: object, monitor: str) -> int:
    state = spelt_state(value)
    if state is None:
        raise InputError(f"{value!r} is not a state of the monitor {monitor!r}. {_REMEDY}")
    return state


def excess(threshold: Threshold, values: np.ndarray) -> np.ndarray:
    """How far each value is past the threshold; negative on the near side."""
    low = -np.inf if threshold.below is None else threshold.below
    high = np.inf if threshold.above is None else threshold.above
    return np.maximum(low - values, values - high)


def past(threshold: Threshold, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), SILENT, excess(threshold, values) > 0).astype(np.int8)


def reads_own_column(name: str, monitor: Monitor) -> bool:
    """A monitor named after its own indicator takes that column for readings, not for states."""
    return monitor.when is None or key(monitor.when.indicator) != key(name)


class MonitorStates(NamedTuple):
    states: np.ndarray  # Flights x monitors, as reported.
    readings: dict[int, np.ndarray]  # Each threshold's excess, by the monitor's position.
    absent: list[str]  # The columns that were looked for in vain.


class FlightReports(NamedTuple):
    """Engines x monitors: how much each report counts. The three are zero for a report of another kind."""

    exonerating: np.ndarray
    indicting: np.ndarray
    still_indicting: np.ndarray  # A threshold that indicted at its last report too.


@dataclass(frozen=True)
class Reports:
    """The monitors' effective states over some flights, and how much each report counts."""

    states: np.ndarray  # Flights x monitors.
    thresholds: np.ndarray  # The monitors that err in runs. The next two are flights x those.
    weight: np.ndarray
    repeated: np.ndarray

    @staticmethod
    def of(links: Links, reported: MonitorStates, engines: Timeline) -> "Reports":
        states, readings, _ = reported
        thresholds = np.flatnonzero(links.is_threshold)
        # A threshold that comes as a state has no other reading than that.
        plain = (at for at in thresholds.tolist() if at not in links.compounds)
        weight = {at: _news_in(readings.get(at, states[:, at] - 1.0), states[:, at], engines, at) for at in plain}
        for compound, (members, _) in links.compounds.items():
            if links.is_threshold[compound]:
                weight[compound] = np.max([weight[member] for member in members], axis=0)
        states, weights = links.effective(states), np.array([weight[at] for at in thresholds.tolist()])
        own = states[:, thresholds]
        last = engines.previous("last report", engines.hold("report", own, own != SILENT))
        return Reports(states, thresholds, weights.reshape(-1, len(states)).T, (own == INDICTS) & (last == INDICTS))

    def at(self, rows: np.ndarray) -> FlightReports:
        states = self.states[rows]
        exonerating, indicting, still = (states == EXONERATES) * 1.0, (states == INDICTS) * 1.0, np.zeros(states.shape)
        if len(self.thresholds):
            weight, repeated = self.weight[rows], self.repeated[rows]
            exonerating[:, self.thresholds] *= weight
            indicting[:, self.thresholds] *= weight * ~repeated
            still[:, self.thresholds] = weight * repeated
        return FlightReports(exonerating, indicting, still)


def _news_in(values: np.ndarray, states: np.ndarray, engines: Timeline, monitor: int) -> np.ndarray:
    """A threshold's report is news in so far as its indicator has moved since the last one, or is far past it.

    `values` is the excess. Either distance is set against the difference between any two readings on which this
    engine passed. Mere noise makes steps that large. An indicator that wanders repeats its report, right or wrong.
    """
    known, passed = states != SILENT, states == EXONERATES
    earlier = engines.previous(f"{monitor} before", engines.hold(f"{monitor} last", values, known))
    # Sums are taken around the first reading, so that a large one loses no digits.
    centred = np.where(passed, values - engines.hold(f"{monitor} first", values, known & np.isnan(earlier)), 0)
    powers = np.column_stack([passed, centred, centred**2])
    count, total, squares = (engines.total(f"{monitor} passed", powers) - powers).T
    variance = np.where(count >= RUN, (squares - total**2 / count.clip(1)) / (count - 1).clip(1), np.inf)
    moved = np.maximum(np.abs(values - earlier), values - np.sqrt(variance.clip(0)))  # Wandering gets a little past.
    return np.nan_to_num(moved**2 / (2 * variance.clip(0) + 1e-200), nan=1).clip(1 / BLOCK, 1)


def table_states(monitors: Mapping[str, Monitor], columns: Columns, rows: np.ndarray) -> MonitorStates:
    """From the column of a monitor's name, or else from its threshold."""
    by_key = {key(name): column for name, column in columns.items()}
    states, readings, absent = np.full((len(monitors), len(rows)), SILENT, np.int8), {}, []
    for at, (name, monitor) in enumerate(monitors.items()):
        if key(name) in by_key and reads_own_column(name, monitor):
            states[at] = _typed_states(name, by_key[key(name)], rows)
        elif monitor.when and key(monitor.when.indicator) in by_key:
            values = as_numbers(monitor.when.indicator, by_key[key(monitor.when.indicator)])
            states[at], readings[at] = past(monitor.when, values), excess(monitor.when, values)
        elif not monitor.members:
            absent.append(f"{name} (or {monitor.when.indicator})" if monitor.when else name)
    return MonitorStates(np.ascontiguousarray(states.T), readings, absent)


def _typed_states(name: str, column: Column, rows: np.ndarray) -> np.ndarray:
    codes, found = pd.factorize(column)
    states = []
    for code, value in enumerate(found.tolist()):
        try:
            states.append(state_of(value, name))
        except InputError as error:
            raise CellError(f"row {rows[np.argmax(codes == code)]}: {error}") from None
    return np.array([*states, SILENT], np.int8)[codes]
