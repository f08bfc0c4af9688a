"""Each sensor's residual, wear and drift, flight by flight."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.discards import Discards
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.parts import Parts
from refmodel.errors import InputError
from refmodel.pipeline import results
from refmodel.pipeline.diagnosing import Batch
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.model_choice import models_for
from refmodel.pipeline.out_of_fold import OutOfFold
from refmodel.pipeline.settings import Settings
from refmodel.reasoner.monitoring.wording import marked_names
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.reference.reports import excess


def trend(
    fleet: Fleet | Parts, model: FleetModel | ReferenceModel | None = None, settings: Settings | None = None
) -> pd.DataFrame:
    """What the health tracker makes of every reading, in the sensor's own units.

    Parameters
    ----------
    fleet : Flights, from `read_fleet` or `Parts.from_folder`.
    model : A learned model, or a reference model with a baseline. Without one, as for `diagnose`.
    settings : How the models are learned if none is given.

    Returns
    -------
    A row per flight. For each sensor, `NAME_residual` is the reading less a healthy fleet's in the same conditions,
    `NAME_wear` is the part of it that this engine would show if it were healthy, and `NAME_drift` is the rest.
    With limits, `NAME_margin` is what is left of each: in sizes for a mode, and in its own units for an indicator.
    `discarded` names the readings that were set aside, which have no drift.

    Examples
    --------
    >>> from refmodel import Settings, learn, read_fleet, simulate, trend
    >>> model = learn(read_fleet(simulate(engines=12).flights), Settings(remaining_life=False))
    >>> flights = simulate(engines=1, seed=1, faulty=0).flights
    >>> flights.loc[40, "T48"] = -999
    >>> trend(read_fleet(flights), model).query("discarded != ''")[["cycle", "discarded"]].values.tolist()
    [[41, 'T48']]
    """
    parts = Parts.of(fleet)
    models = models_for(parts, model, replace(settings or Settings(), remaining_life=False))
    table, discards = Batch.joined(list(parts.map(partial(_trend_of_part, models), "Tracking")))
    discards.note()
    return results.by_engine(table)


def _trend_of_part(models: OutOfFold[FleetModel], part: Fleet) -> Batch:
    return Batch.joined([_trend_of(model, fleet) for _, model, fleet in models.held_out(part)])


def _trend_of(model: FleetModel, fleet: Fleet) -> Batch:
    evidence = model.read(fleet)
    columns, margins = results.flight_columns(fleet, np.arange(len(fleet))), _margins(model, evidence)
    if not (health := evidence.health):
        if margins:
            return Batch(pd.DataFrame(columns | margins), Discards())
        raise InputError(
            "a trend needs a baseline, and this model has none. Learn one from sensors, with --unit, as in "
            "`learn DATA --label none`."
        )
    # A reading that was set aside is still shown, against the baseline alone.
    residual = np.where(np.isnan(health.drift), health.residuals.values, health.drift + health.wear)
    roles = evidence.indicators.roles
    for at, name in enumerate(roles.sensors):
        for kind, values in (("residual", residual), ("wear", health.wear), ("drift", health.drift)):
            columns[f"{name}_{kind}"] = values[:, at] * health.residuals.noise[:, at]
    columns |= margins
    columns["discarded"] = np.array(marked_names(health.discarded, roles.sensors + roles.conditions), object)
    return Batch(pd.DataFrame(columns), Discards.of(evidence))


def _margins(model: FleetModel, evidence: Evidence) -> dict[str, np.ndarray]:
    if model.reference is None:
        return {}
    spec, margins = model.reference.spec, {}
    own = model.reference.evidence(evidence)
    for at, mode in enumerate(model.reference.tracked_modes):
        if mode in spec.size_limits and own.health:
            faults = own.health.faults
            margins[f"{mode}_margin"] = spec.size_limits[mode] - faults.size[:, at] * (faults.present[:, at] > 0.5)
    for limit, values in zip(spec.limits, own.watched(spec.limits).values.T, strict=True):
        name = f"{limit.indicator}_margin"
        margins[name] = np.fmin(margins.get(name, np.nan), -excess(limit, values))
    return margins
