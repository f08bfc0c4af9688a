"""Remaining life in a table of results."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.constants import RAMP_FLIGHTS
from refmodel.errors import InputError
from refmodel.models.forecast import TIMES, Forecast
from refmodel.prognostics.history import History

# A state keeps these, so that any span may be asked about later. Users do not see them.
FAILED_BY = [f"failed by {at}" for at in range(len(TIMES))]
AGE, USE, DAY = "age of life", "cycles per day", "day flown"
HIDDEN = [*FAILED_BY, AGE, USE, DAY]


class Span(NamedTuple):
    length: float
    in_days: bool

    @staticmethod
    def parse(typed: float | str, option: str) -> "Span":
        found = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?|\.\d+) *(d|days?)?", str(typed).strip().lower())
        if not found or not float(found[1]):
            raise InputError(f"{option} is a positive number of cycles, or of days as in 30d; got {typed!r}.")
        return Span(float(found[1]), bool(found[2]))

    def __str__(self) -> str:
        return f"{self.length:g}{' days' * self.in_days}"

    def cycles(self, table: pd.DataFrame) -> np.ndarray:
        """For each row's engine, at its recent use. One with a single day on record is used like the others."""
        if not self.in_days:
            return np.full(len(table), self.length)
        use = table[USE].astype(float)
        if len(use) and use.isna().all():
            raise InputError("days need each engine's use, so flights of several days with a `date`. Or give cycles.")
        return self.length * use.fillna(use.median()).to_numpy()


def with_forecast(
    table: pd.DataFrame,
    forecast: Forecast,
    history: History,
    fleet: Fleet,
    unobserved: np.ndarray | None,
    rows: np.ndarray,
) -> pd.DataFrame:
    """Without readings to go on there is no forecast, and the interval is the whole horizon."""
    lost = np.zeros(len(rows), bool) if unobserved is None else unobserved[rows]
    forecast = forecast.doubted(lost * 1.0)
    low, high = forecast.interval()
    day = np.full(len(fleet), np.nan) if fleet.day is None else fleet.day
    steps = np.column_stack(
        [own - history.engines.previous(name, own) for name, own in (("at", fleet.cycle), ("on", day))]
    )
    steps[np.isnan(steps).any(axis=1)] = 0
    cycles, days = history.engines.smooth("use", steps, 1 / RAMP_FLIGHTS)[rows].T
    columns = {
        "horizon": np.full(len(rows), forecast.horizon),
        "rul": np.where(lost, np.nan, forecast.rul),
        "rul_low": np.where(lost, 0, low),
        "rul_high": np.where(lost, forecast.horizon, high),
        "beyond_horizon": np.where(lost, np.nan, forecast.beyond),
        "beyond_experience": forecast.unusual & ~lost,
        **dict(zip(FAILED_BY, forecast.failed_by.T, strict=True)),
        AGE: history.age[rows],
        USE: cycles / np.where(days > 0, days, np.nan),
        DAY: day[rows],
    }
    at = table.columns.get_loc("alarm")
    return pd.concat([table.iloc[:, :at], pd.DataFrame(columns), table.iloc[:, at:]], axis=1)


def forecast_of(table: pd.DataFrame, horizon: float) -> Forecast:
    return Forecast(
        horizon,
        table["rul"].to_numpy(float),
        table[FAILED_BY].to_numpy(float),
        table["beyond_experience"].to_numpy(bool),
    )


def fails_within(table: pd.DataFrame, within: float | str) -> np.ndarray:
    span, horizon = Span.parse(within, "--within"), float(table["horizon"].max())
    if (cycles := span.cycles(table)).max(initial=0) > horizon * (1 + 1e-9):
        busiest = f", or {int(span.length * horizon / cycles.max())} days of the busiest engine" * span.in_days
        raise InputError(
            f"--within must be at most the horizon, {horizon:g} cycles{busiest}; got {span}. "
            "Ask for less, or give `learn` a longer --horizon."
        )
    return np.where(table["rul"].isna(), np.nan, forecast_of(table, horizon).fails_within(cycles))
