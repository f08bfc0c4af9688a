"""From the JSON of a model or baseline in format 1 to that of format 2.

Baselines, networks, the belief filter, alert thresholds, the reference model and the ensemble stay as they are. The
own-level mixture and the novelty shapes become a health model. Numbers here are fixed, like the formats themselves.
"""

from typing import Any

import numpy as np
import pydantic_core

from refmodel.models.storage.arrays import from_json, to_json

Json = dict[str, Any]
# Format 1 measured no wear. An engine may wear by the spread between engines in so many flights.
_WEAR_FLIGHTS = 250
_EVENT_KINDS, _SENSOR_EVENT, _NEW_SENSOR_VARIANCE = 5, 2, 25.0
_LEAST_SCATTER = 0.075  # As a share of a fault's size.
_ANY_RATE = 1e-3  # Of each fault per flight, for a baseline, which has no belief filter to take it from.
_MANY_ENGINES = 1000  # Format 1 did not count them. So many keep the TAN as the default method.
_NO_ROLES: Json = dict.fromkeys(("unit", "cycle", "label", "nominal")) | {"conditions": [], "sensors": []}
_NO_ROLES |= {"categories": [], "indicators": [], "rul": None, "failed": None, "phase": None, "advice": ""}


def from_format_1(kind: str, content: Json) -> Json:
    return _indicators(content) if kind == "baseline" else _fleet_model(content)


def model_text(content: Json) -> str:
    """The text that a state of format 1 hashed: the model without its roles and its ensemble."""
    empty: Json = {"roles": None, "observer": None, "networks": {}, "persistence": None, "alerts": {}}
    empty |= {"reference_spec": None, "reference_indicators": None, "forecaster": None, "handoff": "tan"}
    whole = empty | {"simulated": False, "model_labelled": False} | content | {"roles": _NO_ROLES, "forecaster": None}
    return pydantic_core.to_json(whole).decode()


def _fleet_model(old: Json) -> Json:
    new = {name: value for name, value in old.items() if name not in ("observer", "persistence")}
    new |= {"belief": old["persistence"], "format_1": model_text(old)}
    new["alerts"] = {method: {"flights": a["flights"], "alarm": a["alarm"]} for method, a in old["alerts"].items()}
    if observer := old["observer"]:
        rates = old["persistence"] and from_json(old["persistence"]["transition"])[0, 1:]
        modes = old["networks"]["tan"]["classes"][1:]
        new["indicators"] = _indicators(observer["indicators"], modes, rates, observer["novelty"]) | {"format_1": ""}
        if "tan" in new["alerts"]:
            new["alerts"]["signatures"] = new["alerts"]["tan"]
    if old["reference_indicators"]:
        new["reference_indicators"] = _indicators(old["reference_indicators"]) | {"format_1": ""}
    if forecaster := old["forecaster"]:
        describer = forecaster["describer"] | {"baseline": _baseline(forecaster["describer"]["baseline"])}
        new["forecaster"] = forecaster | {"describer": describer}
    return new


def _indicators(
    old: Json, modes: list[str] | None = None, rates: np.ndarray | None = None, novelty: Json | None = None
) -> Json:
    new = {"roles": old["roles"], "baseline": old["baseline"] and _baseline(old["baseline"])}
    if old["drift"]:
        drift = {name: from_json(array) for name, array in old["drift"].items()}
        signatures = _signatures(drift, modes, rates, novelty["shapes"][1:] if novelty else [])
        new["health"] = {"wear": _wear(drift), "signatures": signatures, "stuck_after": old["stuck_after"]}
    return new | {"format_1": pydantic_core.to_json(old).decode()}


def _baseline(old: Json) -> Json:
    conditions, sensors = old["regimes"]["centres"]["shape"][1], old["noise"]["shape"][1]
    regimes = old["regimes"] | {"precision": to_json(np.eye(conditions))}
    return old | {"regimes": regimes, "proportional": to_json(np.zeros(sensors, bool))}


def _wear(drift: dict[str, np.ndarray]) -> Json:
    spread, zero = drift["level_variance"], 0 * drift["level_variance"]
    events = np.tile(spread, (_EVENT_KINDS, 1))
    events[_SENSOR_EVENT] += _NEW_SENSOR_VARIANCE
    arrays = {"to_axes": drift["to_axes"], "level_variance": spread, "rate": zero, "walk_variance": zero}
    arrays |= {"rate_variance": spread / _WEAR_FLIGHTS**2, "event_mean": 0 * events, "event_variance": events}
    return {name: to_json(array) for name, array in arrays.items()} | {"cycles_per_flight": 0}


def _signatures(
    drift: dict[str, np.ndarray], modes: list[str] | None, rates: np.ndarray | None, shapes: list[Json]
) -> Json:
    """Size 1 is the mean size over a fault's flights, which is all that format 1 knew."""
    mean = drift["signatures"][1:] @ drift["from_axes"]
    seen = mean.any(axis=1)
    scatter, tolerance = np.zeros((len(mean), 2, mean.shape[1])), np.full(len(mean), 2 * _LEAST_SCATTER)
    for mode, shape in zip(np.flatnonzero(seen), shapes, strict=False):
        ways = np.sqrt(from_json(shape["scatter"]))[:, None] * np.linalg.inv(from_json(shape["axes"]))
        _, spread, ways = np.linalg.svd(ways / np.linalg.norm(mean[mode]))
        scatter[mode, : len(ways[:2])] = ways[:2] * spread[:2, None]
        tolerance[mode] = np.sqrt(np.sum(spread[2:] ** 2) + _LEAST_SCATTER**2)
    arrays = {"mean": mean, "scatter": scatter, "tolerance": tolerance, "at_start": drift["at_start"][1:] * seen}
    arrays |= {"rate": seen * (_ANY_RATE if rates is None else rates), "engines": seen * _MANY_ENGINES}
    names = modes or [f"mode {number + 1}" for number in range(len(mean))]
    return {name: to_json(array) for name, array in arrays.items()} | {"names": names, "abrupt": 0.5}
