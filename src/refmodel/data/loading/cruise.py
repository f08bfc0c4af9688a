"""From recordings with many samples per flight to each flight's cruise."""

import numpy as np
import pandas as pd

from refmodel.data.io import cells
from refmodel.data.io.tables import Table
from refmodel.errors import InputError
from refmodel.names import choose

AUTO = "auto"
RECORDING = ("time", "time_s", "seconds", "sample", "timestamp", "phase")  # Columns that only a recording has.
SAMPLES_OF_A_RECORDING = 5  # Per flight. With fewer, a repeated flight is taken for a mistake.
_ALTITUDE_BAND = 0.004  # Either way, as a share of the flight's top altitude: 140 ft at 35,000.
_MACH_BAND = 0.01  # Either way from the level's median.
_LOWEST = 0.7  # Of the top altitude, so that taxiing and holding are never cruise.
_SLOWEST_MACH = 0.3
_LEAST_SAMPLES, _LEAST_SHARE = 3, 0.1  # Of airborne samples. A shorter stretch is a pause in the climb.


def in_cruise(table: Table, phase: str, order: np.ndarray, flight: np.ndarray) -> np.ndarray:
    """Which samples, taken in `order`, to average. `flight` numbers their flights from 0."""
    if phase.lower() == AUTO:
        altitude, mach = table.column("alt", "altitude"), table.column("Mach")
        if altitude is None or mach is None:
            raise InputError("finding steady cruise needs columns alt and Mach. Or give --phase COLUMN=VALUE.")
        return steady(table.numbers(altitude)[order], table.numbers(mach)[order], flight)
    name, equals, value = phase.partition("=")
    if not equals:
        raise InputError(f"--phase takes COLUMN=VALUE or {AUTO}; got {phase!r}.")
    phases = cells.names(table.frame[choose(name, table.columns, "column")])
    return np.asarray(phases == choose(value, phases.categories, "phase"))[order]


def steady(altitude: np.ndarray, mach: np.ndarray, flight: np.ndarray) -> np.ndarray:
    """The samples in the flight level that holds the most of them, at a steady Mach number.

    Counting samples per level, rather than taking rates of climb, works at any sampling rate and in any unit.
    """
    top = pd.Series(altitude).groupby(flight).transform("max").to_numpy()
    height = altitude / np.where(top > 0, top, np.nan)
    high = (height >= _LOWEST) & (mach >= _SLOWEST_MACH)
    level = 2.0 * flight + np.where(high, height, 0)
    ordered = np.sort(level)
    near = np.searchsorted(ordered, level + _ALTITUDE_BAND, "right") - np.searchsorted(ordered, level - _ALTITUDE_BAND)
    busiest = pd.Series(near * high).groupby(flight).idxmax().to_numpy()
    held = high & (np.abs(level - level[busiest][flight]) <= _ALTITUDE_BAND)
    usual = pd.Series(np.where(held, mach, np.nan)).groupby(flight).transform("median").to_numpy()
    held &= np.abs(mach - usual) <= _MACH_BAND
    enough = np.bincount(flight, held) >= np.maximum(_LEAST_SAMPLES, _LEAST_SHARE * np.bincount(flight, height > 0.25))
    return held & enough[flight]


def cruise_means(values: np.ndarray, kept: np.ndarray, flight: np.ndarray) -> np.ndarray:
    """Flights x columns. A flight without cruise is all NaN, which is unknown evidence."""
    means = pd.DataFrame(values[kept]).groupby(flight[kept]).mean()
    return means.reindex(range(flight[-1] + 1)).to_numpy(float)
