"""Diagnosing a fleet."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel import parallel
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.discards import Discards
from refmodel.data.parts import Parts, chunks
from refmodel.data.timeline import Memory
from refmodel.errors import note
from refmodel.names import listing, share_a_fault
from refmodel.pipeline import life_columns, results
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.model_choice import models_for
from refmodel.pipeline.out_of_fold import OutOfFold
from refmodel.pipeline.settings import Settings
from refmodel.prognostics.forecaster import FORECASTS_AT_ONCE
from refmodel.reasoner.reference.reference_model import ReferenceModel

_MOST_ROWS = 40_000  # Flights diagnosed at once, so that their arrays stay small.
_MOST_CELLS = 2**24  # The same for flights x the modes of a large reference model.


def diagnose(
    fleet: Fleet | Parts,
    model: FleetModel | ReferenceModel | None = None,
    settings: Settings | None = None,
    *,
    method: str | None = None,
    fault: str = "all",
    each_flight: bool = False,
    priors: Mapping[str, float] | None = None,
    within: float | str | None = None,
    alert_budget: float | None = None,
    strict: bool = False,
    each_alone: bool = False,
) -> pd.DataFrame:
    """Each engine's fault, the evidence for it, and its remaining life.

    Parameters
    ----------
    fleet : Flights, from `read_fleet` or `Parts.from_folder`.
    model : A learned model or a reference model. Without one each engine is judged by a model learned
        from the other engines. A reference model that needs a baseline gets one in the same way.
    settings : How those models are learned.
    method : For a learned model "tan", "nb" or "signatures"; by default the first, or with few labelled engines
        the last. For a reference model "noisy-or" (the default), "w" or "nb".
    fault : One fault to ask about; every other then reads "other".
    each_flight : Give a row per flight, rather than each engine's latest.
    priors : The faults' real rates, as {name: rate}.
    within : Also give the probability of failing within so many cycles, or days as in "60d".
    alert_budget : False alerts per 1,000 healthy flights; 1 by default.
    strict : Let the W-algorithm eliminate a mode on one contrary report, as the paper does.
    each_alone : Let a reference model judge each flight by its own reports, without its signatures.

    Returns
    -------
    A row per engine, worst first, or per flight. docs/commands.md lists the columns.

    Examples
    --------
    >>> from refmodel import Settings, diagnose, learn, read_fleet, simulate
    >>> model = learn(read_fleet(simulate(engines=24).flights), Settings(remaining_life=False))
    >>> today = read_fleet(simulate(engines=2, seed=2, faults=["fan"], faulty=0.5).flights)
    >>> diagnose(today, model)["fault"].tolist()
    ['fan', 'nominal']
    """
    parts = Parts.of(fleet)
    options = DiagnoseOptions(method, fault, each_flight, priors, within, alert_budget, strict, each_alone)
    return diagnose_parts(parts, models_for(parts, model, settings or Settings()), options)


class Batch(NamedTuple):
    table: pd.DataFrame  # As `results.scored_table` makes it.
    discards: Discards

    @staticmethod
    def joined(batches: Sequence["Batch"]) -> "Batch":
        discards = sum((batch.discards for batch in batches), Discards())
        return Batch(pd.concat([batch.table for batch in batches], ignore_index=True), discards)


def diagnose_parts(parts: Parts, models: OutOfFold[FleetModel], options: DiagnoseOptions) -> pd.DataFrame:
    table, discards = Batch.joined(list(parts.map(partial(_diagnose_part, models, options), "Diagnosing")))
    discards.note()
    return results.arranged(table, models.models[0].diagnoser(options).healthy_label, options)


def _diagnose_part(models: OutOfFold[FleetModel], options: DiagnoseOptions, part: Fleet) -> Batch:
    jobs = [
        (model, fleet, rows)
        for _, model, fleet in models.held_out(part)
        for rows in batches(model, fleet, options.each_flight)
    ]

    def diagnose_job(job: tuple[FleetModel, Fleet, slice]) -> Batch:
        model, fleet, rows = job
        table, discards = diagnose_batch(model, fleet.take(rows), options)
        return Batch(results.decided(table, model, options), discards)

    return Batch.joined(parallel.each(diagnose_job, jobs, size=len(part) * 800))


def batches(model: FleetModel, fleet: Fleet, each_flight: bool) -> list[slice]:
    """Runs of whole engines that are small enough to diagnose and forecast at once."""
    forecasts_per_flight = 1 if each_flight else len(fleet.units) / len(fleet)
    forecastable = int(FORECASTS_AT_ONCE / forecasts_per_flight) if model.life else _MOST_ROWS
    links = model.reference and model.reference.links
    width = 1 + len(links.modes) + len(links.monitors) // 4 if links else 1
    return chunks(fleet, min(forecastable, _MOST_ROWS, _MOST_CELLS // width))


def diagnose_batch(
    model: FleetModel, fleet: Fleet, options: DiagnoseOptions, memory: Mapping[str, Memory] | None = None
) -> Batch:
    """The rows of the results, in the fleet's order. `memory` holds each stage's running values from a state."""
    method, memory = options.method or model.methods[0], memory or {}
    evidence = model.read(fleet, memory.get("indicators"))
    diagnoser = model.diagnoser(options)
    diagnosis = diagnoser.diagnose(evidence, memory.get("diagnosis"))
    _note_foreign_repairs(fleet, diagnosis.classes)
    rows = np.arange(len(fleet)) if options.each_flight else fleet.engines.ends
    table = results.scored_table(fleet, diagnosis, rows, diagnoser.healthy_label is not None)
    if model.life:
        same = (
            method == model.handoff_method and not options.each_alone and (model.handoff == "tan" or not model.networks)
        )
        own, handed = (
            (evidence, diagnosis) if same else model.handed_over(evidence, options.priors, memory.get("handoff"))
        )
        history = model.life.history(own, handed.probabilities, memory.get("forecast"))
        forecast = model.life.forecast(history, rows, handed.unexplained[rows])
        table = life_columns.with_forecast(table, forecast, history, fleet, handed.unobserved, rows)
    return Batch(table, Discards.of(evidence))


def _note_foreign_repairs(fleet: Fleet, classes: tuple[str, ...]) -> None:
    named = set() if fleet.repaired is None or len(classes) < 2 else set(pd.unique(fleet.repaired)) - {""}
    if foreign := sorted(name for name in named if not any(share_a_fault(name, classes))):
        note(f"Repairs of {listing(foreign)} name no known fault, so the flights after them decide what they cleared.")
