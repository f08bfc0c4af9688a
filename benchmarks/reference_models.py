"""Reference models, and fleets without labels: REFMODEL_DATA=FOLDER python benchmarks/reference_models.py"""

import warnings

import numpy as np
import pandas as pd
from airline_like import fleet, makers_table
from operator_fleet import DATA, airline, learned, scored, summary

from refmodel import DataNote, ReferenceModel, diagnose, learn, read_fleet


def systems(**options):
    model, table = ReferenceModel.load(DATA / "systems/model.yaml"), pd.read_csv(DATA / "systems/reports.csv.gz")
    found = diagnose(read_fleet(table, monitors=model.state_columns), model, each_flight=True, **options)
    named, truth = (
        names.map(lambda text: {*text.split("+")} - {"", "nominal"}) for names in (found.faults, table.fault)
    )
    right, count = named == truth, truth.map(len)
    return {
        "single faults": 100 * right[count == 1].mean(),
        "two faults": 100 * right[count == 2].mean(),
        "called faulty per 1,000": 1000 * np.mean(~right[count == 0]),
        "false alerts per 1,000": 1000 * found["alert"][count == 0].mean(),
    }


def without_labels(history, new, table):
    """Scores from a maker's table, from its signs, from nothing, and from a learned model that was exported."""
    flights = read_fleet(history[0], events=history[2], label="none")
    references = {kind: ReferenceModel.from_signatures(table, kind) for kind in ("percent", "sign")}
    references |= {"nothing": None, "exported": learned(*history).to_reference()}
    return {title: scored(learn(flights, reference=reference), *new) for title, reference in references.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataNote)
    readings = {method: systems(method=method) for method in ("noisy-or", "w", "nb")}
    print("systems", pd.DataFrame(readings | {"each alone": systems(each_alone=True)}).round(2).T.to_string(), sep="\n")
    own = without_labels(airline("history"), airline("new"), DATA / "airline/signatures.csv")
    print("\nairline", pd.DataFrame(own).round(2).T.to_string(), sep="\n")
    seeds = range(40_000, 40_010, 2)
    more = [without_labels(fleet(seed, 140, 2), fleet(seed + 1, 100, 10, 20), makers_table(seed)) for seed in seeds]
    for title in own:
        print(f"\nFive simulated fleets, {title}", summary([scores[title] for scores in more]), sep="\n")
