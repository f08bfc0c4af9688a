"""Remaining life beyond C-MAPSS, and plans of removals: REFMODEL_DATA=FOLDER python benchmarks/fault_lives.py"""

import warnings

import numpy as np
import pandas as pd
from airline_like import LIMITS, MODULES, fleet
from operator_fleet import DATA, airline

from refmodel import DataNote, ReferenceModel, Settings, diagnose, learn, plan, read_fleet, simulate
from refmodel.pipeline.evaluation.study import swapped

SEEDS = range(3)


def scores(table, true, horizon):
    """Of `rul`, and of its interval if it has one."""
    true = np.minimum(true, horizon)
    result = {"RMSE": np.sqrt(np.mean((np.clip(table["rul"], 0, horizon) - true) ** 2))}
    if "rul_low" in table:
        result["coverage"] = 100 * np.mean((table["rul_low"] <= true + 1e-6) & (true <= table["rul_high"] + 1e-6))
        result["width"] = np.mean(table["rul_high"] - table["rul_low"])
    return result


def straight_line(unit, cycle, value, limit, readings):
    """When a line through each engine's last few readings reaches the limit."""
    terms = pd.DataFrame({"t": cycle, "y": value, "tt": cycle**2.0, "ty": cycle * value})
    mean = terms.groupby(unit, sort=False).rolling(readings, min_periods=2).mean().droplevel(0).sort_index()
    slope = (mean["ty"] - mean["t"] * mean["y"]) / (mean["tt"] - mean["t"] ** 2)
    left = (limit - mean["y"]) / slope + mean["t"] - cycle
    return {"rul": left.where(slope > 0, np.inf)}


def airline_lives():
    (flights, _, events, findings), (new, truth, new_events, _) = airline("lives"), airline("new_lives")
    clear, rows = truth[MODULES].max(axis=1) >= 1, []
    true = new["rul"][clear]
    for seed in SEEDS:
        model = learn(read_fleet(flights, events=events, findings=findings), Settings(horizon=100, seed=seed))
        test = read_fleet(new, like=model.roles, events=new_events)
        evidence, handed = model.handed_over(model.read(test))
        history = model.life.history(evidence, swapped(handed.probabilities))
        wrong = model.life.forecast(history, np.flatnonzero(clear), handed.unexplained[clear])
        rows.append(scores(diagnose(test, model, each_flight=True)[clear], true, 100))
        rows[-1]["swapped"] = scores({"rul": wrong.rul}, true, 100)["RMSE"]
    content = ReferenceModel.from_signatures(DATA / "airline/signatures.csv", "percent").spec.model_dump(
        exclude_defaults=True
    )
    for mode, limit in zip(MODULES, LIMITS, strict=True):
        content["failure_modes"][mode]["limit"] = limit
    flights, _, events, _ = airline("history")
    model = learn(
        read_fleet(flights, events=events, label="none"), Settings(horizon=100), ReferenceModel.from_dict(content)
    )
    table = diagnose(read_fleet(new.drop(columns="rul"), like=model.roles, events=new_events), model, each_flight=True)
    used = (table["size"] / table["fault"].map(dict(zip(MODULES, LIMITS, strict=True)))).fillna(0)
    lines = {count: straight_line(table["unit"], table["cycle"], used, 1, count) for count in (10, 20, 40)}
    return {
        "from failures": pd.DataFrame(rows).mean(),
        "from limits alone": scores(table[clear], true, 100),
        **{
            f"line through {count} sizes": scores({"rul": line["rul"][clear]}, true, 100)
            for count, line in lines.items()
        },
    }


def cracks():
    table, horizon = pd.read_csv(DATA / "plants/cracks.csv"), 150
    reference = ReferenceModel.from_dict({"limits": [{"indicator": "crack", "above": 25}]})
    flights = read_fleet(table.drop(columns="rul"), conditions="none", label="none")
    found = diagnose(flights, reference, Settings(horizon=horizon), each_flight=True)
    later = table.groupby("unit").cumcount().gt(0) & table["rul"].notna()  # A line needs two readings.
    lines = {count: straight_line(table["unit"], table["cycle"], table["crack"], 25, count) for count in (2, 3)}
    return {"from the limit alone": scores(found[later], table["rul"][later], horizon)} | {
        f"line through {count} readings": scores({"rul": line["rul"][later]}, table["rul"][later], horizon)
        for count, line in lines.items()
    }


def agtf30():
    table = pd.read_csv(DATA / "agtf30/flights.csv.gz").drop(columns=["Sensed_Pamb", "Sensed_VBV"])
    conditions = [f"Sensed_{name}" for name in ("Altitude", "Mach", "Pt2", "TAT", "Fan_Speed", "VAFN")]
    whole = read_fleet(
        table, unit="ESN", cycle="Cycles_Since_New", conditions=conditions, events=DATA / "agtf30/events.csv"
    )
    found = [
        diagnose(whole.take(held), learn(whole.take(~held), Settings(horizon=2000)), each_flight=True)
        for held in (whole.engine == engine for engine in range(len(whole.units)))
    ]
    known = ~np.isnan(whole.rul)
    return {"one engine left out": scores(pd.concat(found, ignore_index=True)[known], whole.rul[known], 2000)}


def plans_held(model, flights, events, seed, period):
    """Each engine's record is cut at a random flight. For three periods: is the true count in the interval?"""
    rng, by_engine = np.random.default_rng(seed), flights.groupby("unit", observed=True)["cycle"]
    position, length = by_engine.cumcount(), by_engine.transform("size")
    flown = flights[position <= rng.random(by_engine.ngroups)[by_engine.ngroup()] * (length - 1)]
    left = flown.groupby("unit", observed=True)["rul"].min().dropna()
    true = np.histogram(left, period * np.arange(4) + 0.5)[0]
    table = plan(
        read_fleet(flown.drop(columns="rul"), like=model.roles, events=events), model, period=period, periods=3
    )
    return pd.DataFrame(
        {
            "held": 100 * ((table["removals_low"] <= true) & (true <= table["removals_high"])),
            "planned": table["removals"],
            "true": true,
        }
    )


def plans():
    results = {"built-in": [], "like airline": []}
    for seed in range(70_000, 70_500, 100):
        model = learn(read_fleet(simulate(60, seed=seed).flights))
        results["built-in"] += [
            plans_held(model, simulate(80, seed=own).flights, None, own, 20) for own in range(seed + 1, seed + 11)
        ]
        flights, _, events, findings = fleet(seed, 40, 6, to_failure=True)
        model = learn(read_fleet(flights, events=events, findings=findings), Settings(horizon=100))
        for own in range(seed + 1, seed + 11):
            flights, _, events, _ = fleet(own, 80, 12, to_failure=True)
            results["like airline"].append(plans_held(model, flights, events, own, 30))
    return {title: pd.concat(tables).mean() for title, tables in results.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataNote)
    for job in (cracks, airline_lives, agtf30, plans):
        print(f"\n{job.__name__}", pd.DataFrame(job()).T.round(1).to_string(), sep="\n", flush=True)
