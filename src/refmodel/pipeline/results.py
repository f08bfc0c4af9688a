"""A diagnosis and forecast as a table."""

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.io import cells, dates
from refmodel.errors import InputError
from refmodel.models.diagnosis import UNKNOWN, Diagnosis
from refmodel.names import choose, key, single_faults
from refmodel.pipeline import life_columns
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.reasoner.monitoring.combinations import named_faults

OTHER = "other"
ALARM = "alarm"  # The score of an abnormal flight; NaN for any other.


def flight_columns(fleet: Fleet, rows: np.ndarray) -> dict[str, np.ndarray]:
    """What tells one row of results from another."""
    columns = {"unit": np.array(fleet.units, object)[fleet.engine[rows]], "cycle": fleet.shown(fleet.stamp[rows])}
    return columns if fleet.day is None else columns | {"date": dates.as_text(fleet.day[rows])}


def by_engine(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(cells.names(table["unit"]).codes, kind="stable")].reset_index(drop=True)


def scored_table(fleet: Fleet, diagnosis: Diagnosis, rows: np.ndarray, has_nominal: bool) -> pd.DataFrame:
    """The results at some rows. `decided` makes `alert` and `fails_within` from it.

    A state keeps this form, so that the budget and the span may change from one day to the next.
    """
    verdict, probabilities, unknown = diagnosis.verdict[rows], diagnosis.probabilities[rows], diagnosis.unknown[rows]
    leading = np.arange(len(rows)), verdict.clip(max=len(diagnosis.classes) - 1)
    faults = named_faults(diagnosis.classes[has_nominal:], probabilities[:, has_nominal:] * ~unknown[:, None])
    columns = flight_columns(fleet, rows) | {
        "fault": np.array(diagnosis.answers, object)[verdict],
        "probability": np.where(unknown, np.nan, probabilities[leading]),
        "faults": np.array(faults, object),
        **{f"p_{name}": column for name, column in zip(diagnosis.classes, probabilities.T, strict=True)},
        "since": fleet.shown(diagnosis.since[rows]),
    }
    if diagnosis.onset is not None:
        columns["onset"] = fleet.shown_if_any(np.where(diagnosis.abnormal, diagnosis.onset, np.nan)[rows])
    if progress := diagnosis.progress:
        sized = ~unknown & np.isin(verdict, (0, *progress.tracked))
        for title, values in (("size", progress.size[rows]), ("growth", progress.growth[rows])):
            columns[title] = np.where(sized, values[leading], np.nan)
            columns |= {f"{title}_{diagnosis.classes[at]}": values[:, at] for at in progress.tracked}
        for at in progress.tracked:
            columns[f"onset_{diagnosis.classes[at]}"] = fleet.shown_if_any(progress.onsets[rows, at])
    optional = {
        ALARM: np.where(diagnosis.abnormal, np.nan_to_num(diagnosis.alarm, nan=np.inf), np.nan)[rows],
        "approximate": None if diagnosis.approximate is None else diagnosis.approximate[rows],
        "suspect_sensor": diagnosis.suspects and diagnosis.suspects(rows),
        "evidence": diagnosis.evidence(rows),
    }
    return pd.DataFrame(columns | {name: values for name, values in optional.items() if values is not None})


def decided(table: pd.DataFrame, model: FleetModel, options: DiagnoseOptions) -> pd.DataFrame:
    """A scored table with its alerts, and the chance of failing soon if that was asked for."""
    threshold = model.diagnoser(options).alert_threshold(options.alert_budget)
    table = table.assign(**{ALARM: table[ALARM] > (np.inf if threshold is None else threshold)})
    if options.within is not None:
        if "horizon" not in table:
            raise InputError("--within needs a model with remaining life.")
        table.insert(table.columns.get_loc(ALARM), "fails_within", life_columns.fails_within(table, options.within))
    hidden = ([] if options.keep_distribution else life_columns.HIDDEN) + [ALARM] * (threshold is None)
    return table.drop(columns=hidden, errors="ignore").rename(columns={ALARM: "alert"})


def hypotheses(table: pd.DataFrame) -> list[str]:
    return [column[2:] for column in table.columns if column.startswith("p_")]


def arranged(table: pd.DataFrame, nominal: str | None, options: DiagnoseOptions) -> pd.DataFrame:
    """The table as it was asked for: in order, and about one fault or all."""
    table, one_fault = by_engine(table), key(options.fault) != "all"
    table = about(table, options.fault, nominal) if one_fault else table
    return table if options.each_flight else worst_first(table, nominal, one_fault)


def about(table: pd.DataFrame, fault: str, nominal: str | None) -> pd.DataFrame:
    """The table when only one fault is asked about: every other reads `other`."""
    faults = [name for name in hypotheses(table) if name != nominal]
    asked = choose(fault, faults, "fault")
    others = [name for name in faults if name != asked]
    rest = table[[f"p_{name}" for name in others]].sum(axis=1).clip(upper=1)
    # The fault asked about may be the second of two.
    named = table["faults"].map(lambda names: asked in single_faults(names)).astype(bool)
    second = named & table["fault"].isin(others)
    own = {"probability": f"p_{asked}", "size": f"size_{asked}", "growth": f"growth_{asked}"}
    table = table.assign(
        fault=table["fault"].mask(second, asked),
        **{column: table[column].mask(second, table[source]) for column, source in own.items() if source in table},
    )
    different = table["fault"].isin(others)
    table = table.drop(
        columns=[f"{title}_{name}" for title in ("p", "size", "growth", "onset") for name in others], errors="ignore"
    )
    table.insert(table.columns.get_loc("since"), f"p_{OTHER}", rest, allow_duplicates=True)
    return table.assign(
        fault=table["fault"].mask(different, OTHER), probability=table["probability"].mask(different, rest)
    )


def worst_first(table: pd.DataFrame, nominal: str | None, one_fault: bool = False) -> pd.DataFrame:
    """By remaining life inside the horizon, then faults, unknowns and healthy engines, each by how sure it is."""
    # An engine that alerts with an unknown fault may have no time left, whatever its forecast.
    dire = (table["fault"] == UNKNOWN) & table.get("alert", False)
    standing = np.select([table["fault"] == nominal, (table["fault"] == UNKNOWN) & ~dire], [2, 1], 0)
    doubt = table[f"p_{nominal}"] if nominal is not None else -table["probability"]
    keys = [doubt.fillna(0).round(6), standing]
    if "rul" in table:
        keys.append(table["rul"].where(table["beyond_horizon"] <= 0.5, np.inf).round(6).mask(dire, 0))
    if one_fault:
        keys.append((standing > 0) | (table["fault"] == OTHER))
    return table.iloc[np.lexsort(keys)].reset_index(drop=True)


def needs_attention(table: pd.DataFrame, nominal: str | None) -> pd.Series:
    """The engines that are not healthy, have a suspect sensor, will surely fail inside the horizon, or are unusual."""
    wanted = (table["fault"] != nominal) | (table.get("suspect_sensor", "") != "")
    return wanted | (table["rul_high"] < table["horizon"]) | table["beyond_experience"] if "rul" in table else wanted
