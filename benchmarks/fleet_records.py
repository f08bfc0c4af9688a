"""Diagnosis from a real fleet's kind of records: python benchmarks/fleet_records.py [FIRST_SEED]

Simulated fleets, five seeds each. With REFMODEL_DATA it also leaves each fault out of N-CMAPSS.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from refmodel import DataNote, Settings, diagnose, learn, read_fleet, simulate
from refmodel.data.simulation.recordings import recordings
from refmodel.data.simulation.simulator import FAULTS


def learned(fleet):
    return learn(fleet, Settings(remaining_life=False))


def judged(fleet, model):
    table = diagnose(fleet, model, each_flight=True)
    return table.assign(
        true=np.array(fleet.classes)[fleet.labels], faulty_for=fleet.engines.total("", fleet.labels > 0)
    )


def unknown_when_left_out(training, test, fault):
    has_it = np.bincount(training.engine, training.labels == training.classes.index(fault)) > 0
    table = judged(test, learned(training.take(~has_it[training.engine])))
    return table["fault"][(table["true"] == fault) & (table["faulty_for"] >= 10)].eq("unknown").mean()


def figures(seed):
    made, flights = simulate(100, seed=seed, maintenance=True), simulate(100, seed=seed + 1).flights
    history, test = read_fleet(made.flights, events=made.events), read_fleet(flights)
    model = learned(history)
    found = learned(read_fleet(made.flights.drop(columns=["fault", "rul"]), findings=made.findings, events=made.events))
    plain, serviced = judged(test, model), simulate(100, seed=seed + 2, maintenance=True)
    log = judged(read_fleet(serviced.flights, events=serviced.events), model).merge(serviced.events, on="unit")
    after, washed = log["cycle_x"] - log["cycle_y"], log["kind"] == "wash"
    biased = diagnose(read_fleet(simulate(100, seed=seed + 3, faulty=0, sensor_fault="T48=2").flights), model)
    fresh = simulate(500, seed=seed + 4, faulty=0, maintenance=True)
    healthy = judged(read_fleet(fresh.flights, events=fresh.events), model)
    unwashed = judged(read_fleet(simulate(500, seed=seed + 5, faulty=0).flights), model)
    return {
        "recordings agree with means": (
            judged(read_fleet(recordings(flights)), model)["fault"] == plain["fault"]
        ).mean(),
        "accuracy from true labels": (plain["fault"] == plain["true"]).mean(),
        "accuracy from findings": (judged(test, found)["fault"] == plain["true"]).mean(),
        "nominal 3 flights after a repair": log["fault"][~washed & (after == 3)].eq("nominal").mean(),
        "alerts in 10 flights after a wash": log["alert"][
            washed & after.between(0, 10) & (log["true"] == "nominal")
        ].mean(),
        **{f"unknown, {fault} left out": unknown_when_left_out(history, test, fault) for fault in FAULTS},
        "unknown, nothing left out": plain["fault"].eq("unknown").mean(),
        "2% bias called a fault": biased["fault"].isin(FAULTS).mean(),
        "2% bias named": biased["suspect_sensor"].eq("T48").mean(),
        "false alerts at a budget of 0.1%": healthy["alert"].mean(),
        "the same, on engines never washed": unwashed["alert"].mean(),
        "faulty flights that alert": plain["alert"][plain["true"] != "nominal"].mean(),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataNote)
    first = int(sys.argv[1]) if sys.argv[1:] else 20_000
    runs = 100 * pd.DataFrame([figures(first + 10 * run) for run in range(5)])
    print(f"Percent\n{runs.agg(['mean', 'min', 'max']).T.round(2).to_string()}")
    if "REFMODEL_DATA" in os.environ:
        nasa = read_fleet(Path(os.environ["REFMODEL_DATA"], "ncmapss/fan_hpc_hpt.csv"))
        print("N-CMAPSS, unknown when left out:", *(f"{f} {unknown_when_left_out(nasa, nasa, f):.1%}" for f in FAULTS))
