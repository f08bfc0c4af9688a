"""A diagnosis and forecast as a table."""

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.io import cells
from refmodel.models.diagnosis import UNKNOWN, Diagnosis
from refmodel.models.forecast import Forecast
from refmodel.names import choose, key
from refmodel.pipeline.diagnose_options import DiagnoseOptions

OTHER = "other"


def results_table(
    fleet: Fleet, diagnosis: Diagnosis, forecast: Forecast | None, rows: np.ndarray, alert: np.ndarray | None
) -> pd.DataFrame:
    verdict, probabilities = diagnosis.verdict[rows], diagnosis.probabilities[rows]
    own = np.take_along_axis(probabilities, verdict.clip(max=len(diagnosis.classes) - 1)[:, None], axis=1)[:, 0]
    columns = {
        "unit": np.array(fleet.units, object)[fleet.engine[rows]],
        "cycle": fleet.shown(fleet.stamp[rows]),
        "fault": np.array(diagnosis.answers, object)[verdict],
        "probability": np.where(diagnosis.unknown[rows], np.nan, own),
        **{f"p_{name}": column for name, column in zip(diagnosis.classes, probabilities.T, strict=True)},
        "since": fleet.shown(diagnosis.since[rows]),
    }
    if forecast:
        # The curves and the ensemble have seen nothing like an unknown fault.
        lost = diagnosis.misfit[rows] > 1
        columns["horizon"] = np.full(len(rows), forecast.horizon)
        columns["rul"] = np.where(lost, np.nan, forecast.rul)
        columns["rul_low"] = np.where(lost, 0, forecast.low)
        columns["rul_high"] = np.where(lost, forecast.horizon, forecast.high)
        columns["beyond_horizon"] = np.where(lost, np.nan, forecast.beyond)
        if forecast.within is not None:
            columns["fails_within"] = np.where(lost, np.nan, forecast.within)
    optional = {
        "alert": None if alert is None else alert[rows],
        "approximate": None if diagnosis.approximate is None else diagnosis.approximate[rows],
        "suspect_sensor": diagnosis.suspects and diagnosis.suspects(rows),
        "evidence": diagnosis.evidence(rows),
    }
    return pd.DataFrame(columns | {name: values for name, values in optional.items() if values is not None})


def hypotheses(table: pd.DataFrame) -> list[str]:
    return [column[2:] for column in table.columns if column.startswith("p_")]


def arranged(table: pd.DataFrame, nominal: str | None, options: DiagnoseOptions) -> pd.DataFrame:
    """The table as it was asked for: in order, and about one fault or all."""
    table = table.iloc[np.argsort(cells.names(table["unit"]).codes, kind="stable")].reset_index(drop=True)
    one_fault = key(options.fault) != "all"
    table = about(table, options.fault, nominal) if one_fault else table
    return table if options.each_flight else worst_first(table, nominal, one_fault)


def about(table: pd.DataFrame, fault: str, nominal: str | None) -> pd.DataFrame:
    """The table when only one fault is asked about: every other reads `other`."""
    faults = [name for name in hypotheses(table) if name != nominal]
    others = [name for name in faults if name != choose(fault, faults, "fault")]
    rest = table[[f"p_{name}" for name in others]].sum(axis=1).clip(upper=1)
    different = table["fault"].isin(others)
    table = table.drop(columns=[f"p_{name}" for name in others])
    table.insert(table.columns.get_loc("since"), f"p_{OTHER}", rest, allow_duplicates=True)
    return table.assign(
        fault=table["fault"].mask(different, OTHER), probability=table["probability"].mask(different, rest)
    )


def worst_first(table: pd.DataFrame, nominal: str | None, one_fault: bool = False) -> pd.DataFrame:
    """By remaining life inside the horizon, then faults, unknowns and healthy engines, each by how sure it is."""
    standing = np.select([table["fault"] == nominal, table["fault"] == UNKNOWN], [2, 1], 0)
    doubt = table[f"p_{nominal}"] if nominal is not None else -table["probability"]
    keys = [doubt.fillna(0).round(6), standing]
    if "rul" in table:
        keys.append(table["rul"].where(table["beyond_horizon"] <= 0.5, np.inf).round(6))
    if one_fault:
        keys.append((standing > 0) | (table["fault"] == OTHER))
    return table.iloc[np.lexsort(keys)].reset_index(drop=True)
