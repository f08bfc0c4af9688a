"""A plan of removals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from refmodel import limits
from refmodel.data.fleet import Fleet
from refmodel.data.io import dates
from refmodel.data.parts import Parts
from refmodel.errors import InputError, note
from refmodel.models.forecast import COVERAGE
from refmodel.names import listing
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.diagnosing import diagnose_parts
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.life_columns import AGE, DAY, USE, Span, forecast_of
from refmodel.pipeline.model_choice import models_for
from refmodel.pipeline.settings import Settings
from refmodel.prognostics.planning import Futures, draw_futures
from refmodel.reasoner.reference.reference_model import ReferenceModel

_MOST_PERIODS, _MOST_LIVES = 500, 100
_IDLE_DAYS = 30


def plan(
    fleet: Fleet | Parts,
    model: FleetModel | ReferenceModel | None = None,
    settings: Settings | None = None,
    *,
    period: float | str | None = None,
    periods: int = 4,
    turnaround: float | str | None = None,
    priors: Mapping[str, float] | None = None,
    each_engine: bool = False,
) -> pd.DataFrame:
    """How many engines will come off in each coming period, and which.

    Parameters
    ----------
    fleet : The engines in service, with their flights so far.
    model, settings, priors : As for `diagnose`. The model needs remaining life.
    period : Its length in cycles, or in days as in "30d". By default a quarter of the horizon.
    periods : Their number.
    turnaround : How long a removed engine is away, in cycles or days. It adds the column `spares`.
    each_engine : Give a row per engine, with its chance of removal within the plan and when that is likely.

    Returns
    -------
    A row per period: the expected `removals` with a 90% interval, and the `engines` likeliest to come off then.

    Examples
    --------
    >>> from refmodel import Settings, learn, plan, read_fleet, simulate
    >>> model = learn(read_fleet(simulate(engines=24).flights), Settings(members=5))
    >>> in_service = read_fleet(simulate(engines=10, seed=1).flights.query("cycle <= 80"))
    >>> plan(in_service, model, period=25, periods=2)["period"].tolist()
    [1, 2]
    """
    parts, settings = Parts.of(fleet), settings or Settings()
    if periods < 1 or periods % 1:
        raise InputError(f"the number of periods must be a whole number from 1 up; got {periods}.")
    limits.at_most(periods, _MOST_PERIODS, "periods", "Make each longer.")
    models = models_for(parts, model, settings)
    if (life := models.models[0].life) is None:
        raise InputError("a plan needs a model with remaining life: one learned from failures, or with limits.")
    span = Span.parse(life.horizon / 4 if period is None else period, "--period")
    in_shop = None if turnaround is None else Span.parse(turnaround, "--turnaround")
    table = diagnose_parts(parts, models, DiagnoseOptions(priors=priors, keep_distribution=True))
    cycles = span.cycles(table).clip(1e-12)
    if (reach := periods * cycles.max()) > life.horizon * (1 + 1e-9):
        if life.survival is None:
            raise InputError(f"this model sees only {life.horizon:g} cycles ahead. Plan for less, or learn it again.")
        limits.at_most(int(reach / life.survival.scale), _MOST_LIVES, "lives of an engine", "Plan for less.")
        note(f"Past the horizon of {life.horizon:g} cycles, the plan rests on how long engines usually last.")
    _note_doubts(table)
    away = in_shop.cycles(table) / cycles if in_shop else 0 * cycles
    forecast, age = forecast_of(table, life.horizon), table[AGE].to_numpy(float)
    futures = draw_futures(forecast, age, life.survival, cycles, int(periods), away, settings.seed)
    if each_engine:
        return _by_engine(table, futures, cycles)
    return _by_period(table, futures, span, with_spares=in_shop is not None)


def _note_doubts(table: pd.DataFrame) -> None:
    doubts = {
        "give no usable readings, so any life is allowed for": table["rul"].isna(),
        "are beyond the model's experience, so their times are wide": table["beyond_experience"],
        f"have not flown for {_IDLE_DAYS} days, and are taken to fly again now": table[DAY]
        < table[DAY].max() - _IDLE_DAYS,
    }
    for words, rows in doubts.items():
        if rows.any():
            note(f"These engines {words}: {listing(table['unit'][rows])}.")


def _by_period(table: pd.DataFrame, futures: Futures, span: Span, with_spares: bool) -> pd.DataFrame:
    number, tail = np.arange(futures.removals.shape[1]), (1 - COVERAGE) / 2
    ends = (number + 1) * span.length
    columns = {
        "period": number + 1,
        "until": dates.as_text(np.floor(table[DAY].max() + ends))
        if span.in_days
        else pd.to_numeric(ends, downcast="integer"),
    }
    columns["removals"] = futures.removals.mean(axis=0)
    for name, level in (("removals_low", tail), ("removals_high", 1 - tail)):
        columns[name] = np.quantile(futures.removals, level, axis=0, method="inverted_cdf").astype(int)
    if with_spares:
        columns["spares"] = np.quantile(futures.in_shop, 1 - tail, axis=0, method="inverted_cdf").astype(int)
    order = np.argsort(futures.first[:, 1], kind="stable")
    units, likeliest = table["unit"].to_numpy()[order], np.floor(futures.first[order, 1])
    return pd.DataFrame(columns | {"engines": [", ".join(units[likeliest == own]) for own in number]})


def _by_engine(table: pd.DataFrame, futures: Futures, cycles: np.ndarray) -> pd.DataFrame:
    """A time that lies past the plan is left empty."""
    inside = np.where(futures.first < futures.removals.shape[1], futures.first, np.nan) * cycles[:, None]
    result = table[["unit", "cycle", "fault"]].assign(removal_chance=futures.chance)
    for ending, left in zip(("_low", "", "_high"), inside.T, strict=True):
        result[f"cycles_left{ending}"] = left
    if table[USE].notna().any():
        for ending, left in zip(("_low", "", "_high"), inside.T, strict=True):
            days = np.floor(table[DAY].max() + left / Span(1, in_days=True).cycles(table))
            result[f"date{ending}"] = dates.as_text(days)
    return result.iloc[np.lexsort((-futures.chance, futures.first[:, 1]))].reset_index(drop=True)
