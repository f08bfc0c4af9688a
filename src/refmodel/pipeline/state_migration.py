"""From a state of format 1 to today's, which needs the model that the state belongs to.

Format 1 kept each engine's healthy level and its smoothed drift. A short made-up record with that level and drift,
run through today's tracker, gives running values that go on from there.
"""

import hashlib
import json
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.constants import BLOCK
from refmodel.data.indicators.engine_states import EngineStates, clear_drift, map_arrays
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.indicators.kalman import LEVEL, observe
from refmodel.models.storage.migration import model_text
from refmodel.names import find
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.life_columns import FAILED_BY, Span
from refmodel.pipeline.results import ALARM, hypotheses
from refmodel.prognostics.describer import starts_in_mid_life
from refmodel.reasoner.reference.fault_belief import FaultBelief
from refmodel.reasoner.reference.inference import METHODS as REFERENCE_METHODS
from refmodel.reasoner.reference.report_filter import BELIEF

Arrays = dict[str, np.ndarray]
_OPTIONS = (  # States hash this very text.
    "(Question(method={method!r}, fault='all', each_flight=False, priors={priors!r}, within={within!r}, "
    "alert_budget={alert_budget!r}, strict={strict!r}), {dated!r})"
)
_NEW_IN_REFERENCE: Any = {"limits": True, "failure_modes": {"__all__": {"rate", "signature", "scatter", "limit"}}}
_EARLY_FLIGHTS = 10  # Whose sum format 1 kept.
_RENAMED = {"health.last readings": "span.last readings", "health.repeats": "span.repeats"}
_RENAMED |= {f"life.{name}": f"span.{name}" for name in ("era", "belief", "verdict", "since")}


def belongs(fingerprint: str, model: FleetModel, options: DiagnoseOptions, dated: bool) -> bool:
    """Format 1 hashed the model and the options together. `within` and the budget may be new since."""
    text = model.format_1
    if not model.networks and not text and model.reference_spec:
        baseline = model.reference_indicators and json.loads(model.reference_indicators.format_1 or "null")
        spec = model.reference_spec.model_dump(exclude=_NEW_IN_REFERENCE) | {"format": 1}
        text = model_text({"reference_spec": spec, "reference_indicators": baseline})
    members = model.forecaster.members if model.forecaster else ()
    in_cycles = None if options.within is None else Span.parse(options.within, "--within").length
    for within, budget in product({in_cycles, options.within, None}, {options.alert_budget, None}):
        asked = _OPTIONS.format_map(vars(replace(options, within=within, alert_budget=budget)) | {"dated": dated})
        if hashlib.sha256(b"".join([text.encode(), asked.encode(), *members])).hexdigest() == fingerprint:
            return True
    return False


def replay(latest: pd.DataFrame, old: Arrays, like: Fleet, model: FleetModel, options: DiagnoseOptions) -> Fleet:
    """For each engine a block of healthy flights, and then one with its drift, in the columns of `like`."""
    engines, length = len(latest), 2 * BLOCK
    columns: Arrays = {}
    for stage, method in (("handoff", model.handoff_method if model.forecaster else ""), ("diagnosis", options.method)):
        if f"{stage}:span.early" in old:
            by_reference = model.reference and (method or model.methods[0]) in REFERENCE_METHODS
            indicators = model.reference_indicators if by_reference else model.indicators
            assert indicators
            own = {name.removeprefix(f"{stage}:span."): values for name, values in old.items()}
            columns = _readings(own, indicators, latest.get("suspect_sensor", "") != "")
    began = np.fmin(old["diagnosis:span.since"], old["stamp"])[:, None]
    stamps = (began + (old["stamp"][:, None] - began) * np.append(np.zeros(BLOCK), np.linspace(0, 1, BLOCK))).ravel()

    def table(names: tuple[str, ...]) -> np.ndarray:
        found = (columns.get(find(name, columns) or "", np.full(len(stamps), np.nan)) for name in names)
        return np.array([*found]).reshape(len(names), len(stamps)).T

    return Fleet(
        source=like.source,
        roles=like.roles,
        units=tuple(latest["unit"]),
        engine=np.repeat(np.arange(engines), length),
        cycle=stamps,
        row=np.zeros(len(stamps), int),
        conditions=table(like.roles.conditions),
        sensors=table(like.roles.sensors),
        categories={
            name: column.take(np.full(len(stamps), -1), allow_fill=True) for name, column in like.categories.items()
        },
        labels=np.zeros(len(stamps), np.int16),
        day=stamps if like.dated else None,
        dated=like.dated,
    )


def _readings(old: Arrays, indicators: Indicators, suspect: np.ndarray | bool) -> Arrays:
    roles, baseline = indicators.roles, indicators.baseline
    assert baseline
    sensors, conditions = np.split(old["last readings"], [len(roles.sensors)], axis=1)
    last = baseline.residuals(conditions, sensors)
    early = old["early"] / old["readings"].clip(1, _EARLY_FLIGHTS)
    drift = np.nan_to_num(old.get("level", last.values - early))
    troubled = ((old["verdict"] > 0) | np.asarray(suspect))[:, None]
    # The first flights of an engine that was never seen healthy already hold its fault.
    began_faulty = troubled & (old.get("healthy flights", old["readings"][:, 0]).reshape(-1, 1) < _EARLY_FLIGHTS / 2)
    level = np.where(began_faulty & ~np.isnan(last.values), last.values - drift, early)
    halves = np.stack([np.where(troubled, level, level + drift), level + drift], axis=1)
    values = (last.expected[:, None] + halves * last.noise[:, None]).repeat(BLOCK, axis=1)
    flights = np.concatenate([values, last.conditions[:, None].repeat(2 * BLOCK, axis=1)], axis=2)
    flights += 1e-9 * (np.arange(2 * BLOCK) % 2)[:, None]  # Equal readings would pass for a stuck sensor.
    return dict(zip(roles.sensors + roles.conditions, flights.reshape(-1, flights.shape[2]).T, strict=True))


def running_values(old: Arrays, replayed: Arrays) -> Arrays:
    """The replay's values, with the true ones wherever format 1 kept them."""
    result = dict(replayed)
    for name, values in replayed.items():
        stage, _, quantity = name.partition(":")
        stages = (stage, "diagnosis", "handoff") if stage == "indicators" else (stage,)
        sources = [name, *(f"{source}:{_RENAMED.get(quantity)}" for source in stages)]
        result[name] = next((old[s] for s in sources if s in old and old[s].shape == values.shape), values)
        if quantity == "health.cycle":
            result[name] = old["cycle"]
        if quantity == "health.last event":  # So that work which the state has seen is not done again.
            result[name] = np.repeat(old["diagnosis:span.era"][:, None], values.shape[1], axis=1)
    return result


def keep_healthy(values: Arrays, engines: np.ndarray, model: FleetModel) -> None:
    """Format 1 had seen these engines healthy, so a level that resembles a fault is still their level."""
    stages = [name.removesuffix("health.pending") for name in values if name.endswith("health.pending")]
    for stage in stages:
        indicators = model.indicators or model.reference_indicators
        assert indicators and indicators.health
        states = map_arrays(
            EngineStates.new_engine(indicators.health.wear, 0),
            lambda name, _, stage=stage: np.moveaxis(values[f"{stage}health.{name}"], 0, -1),
        )
        states.filter.mean[LEVEL][:, engines] = observe(states.filter.mean + states.pending)[:, engines]
        states.pending[..., engines] = 0
        states.candidates.drop(engines)
        clear_drift(states, engines)


def keep_faults(values: Arrays, last: pd.DataFrame) -> None:
    """Format 1 judged each flight alone, so a reference model's belief starts from its last result."""
    prefix = f"diagnosis:reports.{BELIEF}"
    if stored := {name.removeprefix(prefix): array for name, array in values.items() if name.startswith(prefix)}:
        values["diagnosis:reports.judged"] += 1
        FaultBelief(**stored).set_to_one_fault(
            np.nan_to_num(last[[f"p_{n}" for n in hypotheses(last)]].to_numpy(float))
        )


def latest(old: pd.DataFrame, arrays: Arrays, replayed: pd.DataFrame, model: FleetModel) -> pd.DataFrame:
    """Each engine's last result as it was given, with the replay's estimates in the new columns."""
    table = replayed.assign(**{name: old[name] for name in replayed if name in old})
    healthy = hypotheses(table)[0] if "alert" in old else None
    table["faults"] = table["fault"].where((table["fault"] != healthy) & (table["probability"] > 0.5), "")
    table[ALARM] = np.where(old.get("alert", False), np.inf, np.nan)
    if model.forecaster:
        begun = arrays["forecast:life.begun"] / model.forecaster.horizon
        predicted = np.nan_to_num(table["rul"].to_numpy(float)) / model.forecaster.horizon
        table[FAILED_BY] = model.forecaster.distribution(predicted, starts_in_mid_life(begun) * 1).failed_by
        table["beyond_experience"] = False
    return table
