"""The fleet page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.fleet import EVENT_KINDS, Fleet
from refmodel.data.indicators.baseline import Baseline
from refmodel.data.indicators.gaps import known_mean
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.parts import Parts
from refmodel.files import PathLike
from refmodel.pages.page import compact, write_page
from refmodel.pipeline import results
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.diagnosing import diagnose_parts
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.life_wording import life_in_words
from refmodel.pipeline.out_of_fold import OutOfFold
from refmodel.prognostics.pca import EndOfLifePCA

# These keep a page quick to open however large the fleet.
_LISTED_ENGINES = 20_000
_DETAILED_ENGINES = 500
_DETAILED_FLIGHTS = 60_000
_POINTS = 600
_SENSORS, _CLASSES, _PATHS = 16, 8, 150


def write_fleet_page(fleet: Fleet, models: OutOfFold[FleetModel], options: DiagnoseOptions, path: PathLike) -> None:
    """The most urgent engines get a detailed view."""
    latest = diagnose_parts(Parts.of(fleet), models, options)
    flights = pd.Series(fleet.engines.lengths, fleet.units)[latest["unit"]]
    chosen = flights.index[(flights.cumsum() - flights < _DETAILED_FLIGHTS)][:_DETAILED_ENGINES]
    detailed = fleet.take(pd.Index(fleet.units).isin(chosen)[fleet.engine])
    history = diagnose_parts(Parts.of(detailed), models, replace(options, each_flight=True))
    model = models.models[0]
    indicators = model.main_indicators
    detailed = detailed.aligned(indicators.roles)

    def read(own: FleetModel, flights: Fleet) -> dict[str, np.ndarray]:
        """Each engine by the model that diagnosed it, so that chart and evidence agree."""
        evidence = own.read(flights)
        return {
            "drift": evidence.drift,
            "residuals": evidence.residuals.values if evidence.residuals else evidence.drift,
        }

    drift, residuals = models.predict(detailed, read).values()
    moved = known_mean(drift**2) if indicators.baseline else np.ones(len(indicators.roles.sensors))
    shown = np.sort(np.argsort(-moved, kind="stable")[: min(np.count_nonzero(moved), _SENSORS)])
    listed, nominal = latest[:_LISTED_ENGINES], model.diagnoser(options).healthy_label
    marks = [
        ("simulated", fleet.simulated),
        ("model-labelled faults", model.model_labelled),
        ("each engine judged by a model that never saw it", models.fold_of_unit),
    ]
    about = [
        Path(fleet.source).name,
        f"{len(fleet.units):,} engines",
        f"{len(fleet):,} flights",
        *(text for text, true in marks if true),
    ]
    data = {
        "nominal": nominal,
        "horizon": float(latest["horizon"].iloc[0]) if "rul" in latest else None,
        "classes": results.hypotheses(latest),
        "sensors": [indicators.roles.sensors[at] for at in shown],
        "banded": indicators.baseline is not None,
        "list": _rows(listed),
        "engines": _engines(detailed, history, drift[:, shown], 1 if indicators.baseline else 4),
        "correlations": _correlations(detailed, indicators, shown),
        "paths": _paths(detailed, np.where(np.isnan(drift), np.nan, residuals)[:, shown], history),
    }
    tally = latest["fault"].value_counts().items()
    write_page(
        "fleet.html",
        path,
        title="Fleet",
        about=", ".join(about),
        data=data,
        tally=list(tally),
        cut=len(latest) - len(listed),
    )


def _rows(table: pd.DataFrame) -> dict[str, list[Any]]:
    columns = {
        name: table[name].tolist()
        for name in ("unit", "cycle", "fault", "since", "evidence", "alert", "suspect_sensor")
        if name in table
    }
    columns["fault"] = table["faults"].where(table["faults"].str.contains("+", regex=False), table["fault"]).tolist()
    columns["probability"] = compact(table["probability"], 3)
    if "rul" in table:
        columns |= {"life": life_in_words(table), "rul": compact(table["rul"], 1)}
    return columns


def _engines(fleet: Fleet, history: pd.DataFrame, drift: np.ndarray, digits: int) -> list[dict[str, Any]]:
    """`history` is in the fleet's order. A long record is thinned."""
    names, engines = results.hypotheses(history), []
    probabilities = history[[f"p_{name}" for name in names]].to_numpy()
    for unit, start, end in zip(fleet.units, fleet.engines.starts.tolist(), fleet.engines.ends.tolist(), strict=True):
        rows = np.unique(np.linspace(start, end, _POINTS).round().astype(int))
        own = history.iloc[rows]
        likeliest = np.argsort(-np.nan_to_num(probabilities[rows]).max(axis=0), kind="stable")
        engine: dict[str, Any] = {name: values for name, values in _rows(own).items() if name not in ("unit", "alert")}
        engine["beliefs"] = [[at, compact(probabilities[rows, at], 2)] for at in sorted(likeliest[:_CLASSES].tolist())]
        engine |= {name: compact(own[name], 1) for name in ("rul_low", "rul_high") if name in own}
        engines.append(
            engine | {"unit": unit, "drift": compact(drift[rows].T, digits), "events": _events(fleet, start, end)}
        )
    return engines


def _events(fleet: Fleet, start: int, end: int) -> list[tuple[Any, str]]:
    if fleet.last_event is None:
        return []
    rows, kinds = np.nonzero(np.diff(fleet.last_event[start : end + 1], axis=0) > 1e-5)
    return list(
        zip(
            fleet.shown(fleet.stamp[start + 1 + rows]).tolist(),
            (EVENT_KINDS[kind] for kind in kinds),
            strict=True,
        )
    )


def _correlations(fleet: Fleet, indicators: Indicators, shown: np.ndarray) -> list[tuple[str, list[Any]]]:
    readings = pd.DataFrame(fleet.sensors[:, shown])
    groups = [("All flights", np.ones(len(fleet), bool))]
    regimes = indicators.baseline.regimes if isinstance(indicators.baseline, Baseline) else None
    if regimes and len(regimes.centres) > 1:
        regime = regimes.assign(fleet.conditions)
        for number, centre in enumerate(regimes.centres):
            where = ", ".join(
                f"{name} {value:.3g}" for name, value in zip(fleet.roles.conditions[:3], centre.round(2), strict=False)
            )
            groups.append((f"Regime {number + 1}: {where}", regime == number))
    return [(title, compact(readings[rows].corr(), 2)) for title, rows in groups] if len(shown) > 1 else []


def _paths(fleet: Fleet, residuals: np.ndarray, history: pd.DataFrame) -> list[dict[str, Any]]:
    """Smoothed PC1 over each engine's flights, from a PCA of the fleet's last 60."""
    if residuals.shape[1] < 2 or not fleet.tracked:
        return []
    timeline = fleet.engines
    pca = EndOfLifePCA.fit(residuals[(timeline.lengths[timeline.run] - timeline.position) <= 60])
    weighted = timeline.smooth("path", np.column_stack([pca.project(residuals), np.ones(len(fleet))]), 0.15)
    components, paths = weighted[:, :2] / weighted[:, 2:], []
    for engine in np.unique(np.linspace(0, len(fleet.units) - 1, _PATHS).astype(int)):
        start, end = timeline.starts[engine], timeline.ends[engine]
        rows = np.unique(np.linspace(start, end, 60).round().astype(int))
        paths.append(
            {
                "unit": fleet.units[engine],
                "fault": history["fault"].iloc[end],
                "pc2": round(float(components[end, 1]), 2),
                "cycle": fleet.cycle[rows].tolist(),
                "pc1": compact(components[rows, 0], 2),
            }
        )
    return paths
