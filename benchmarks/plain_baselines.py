"""Diagnosis beside the strongest plain baselines: REFMODEL_DATA=FOLDER python benchmarks/plain_baselines.py

Every figure is a mean over five seeds of the folds, but for Tennessee Eastman, which has a test set.
"""

import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from refmodel import Settings, diagnose, evaluate, learn, read_fleet
from refmodel.data.folds import assign_folds
from refmodel.pipeline.learning import fit_diagnosers

DATA, SEEDS = Path(os.environ["REFMODEL_DATA"]), range(1, 6)
ROWS = {"unit": "none", "cycle": "none", "conditions": "none", "nominal": "none"}


def ours(training, test, method="tan"):
    """Each flight's answer, and its probability."""
    model = fit_diagnosers(training, Settings(), None)
    found = model.learned(method).diagnose(model.read(test))
    return found.verdict, found.probabilities[np.arange(len(test)), found.verdict % len(test.classes)] * ~found.unknown


def plain(classifier, training, test, features=lambda fleet: fleet.sensors):
    fitted = make_pipeline(StandardScaler(), classifier).fit(features(training), training.labels)
    return fitted.predict(features(test)), fitted.predict_proba(features(test)).max(axis=1)


def on_residuals(training, test):
    """Ridge residuals, less each engine's early level, smoothed, into logistic regression."""
    baseline = make_pipeline(StandardScaler(), PolynomialFeatures(2), Ridge(0.1))
    baseline.fit(training.conditions[training.healthy], training.sensors[training.healthy])

    def features(fleet):
        residuals, early = fleet.sensors - baseline.predict(fleet.conditions), fleet.engines.position[:, None] < 10
        level = fleet.engines.total("", residuals * early) / fleet.engines.total("", early)
        return fleet.engines.smooth("", residuals - level, 0.3)

    return plain(LogisticRegression(C=10, max_iter=2000), training, test, features)


def scores(fleet, answer, stated):
    right, sure = answer == fleet.labels, stated >= 0.99
    called_faulty = ((answer > 0) & (answer < len(fleet.classes)))[fleet.labels == 0]
    return {
        "accuracy": 100 * right.mean(),
        "FP": 100 * called_faulty.mean() if fleet.roles.nominal else np.nan,
        "sure": 100 * sure.mean(),
        "right when sure": 100 * right[sure].mean() if sure.any() else np.nan,
    }


def cross_validated(fleet, method):
    rows = []
    for seed in SEEDS:
        fold, found = assign_folds(fleet.labels, 10, fleet.engine, seed), np.zeros((2, len(fleet)))
        for number in range(10):
            found[:, fold == number] = method(fleet.take(fold != number), fleet.take(fold == number))
        rows.append(scores(fleet, *found))
    table = pd.DataFrame(rows)
    return dict(table.mean()) | {"lowest": table["accuracy"].min(), "highest": table["accuracy"].max()}


def papers_method(fleet):
    tables = [evaluate(fleet, Settings(seed=seed), paper=True).table for seed in SEEDS]
    last = pd.concat(table.tail(1) for table in tables)
    return {"accuracy": last["accuracy"].mean(), "FP": last["fp"].mean()}


def show(title, results):
    print(f"\n{title}", pd.DataFrame(results).T.round(2).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    engines = {
        "cruise, stall margins": read_fleet(DATA / "cruise/flights.csv", features="SmFan,SmLPC,SmHPC"),
        "cruise": read_fleet(DATA / "cruise/flights.csv"),
        "N-CMAPSS, three faults": read_fleet(DATA / "ncmapss/fan_hpc_hpt.csv"),
        "N-CMAPSS, eight classes": read_fleet(DATA / "ncmapss/flights.csv"),
    }
    for title, fleet in engines.items():
        methods = {"TAN": ours, "signatures": partial(ours, method="signatures"), "logistic": on_residuals}
        results = {name: cross_validated(fleet, method) for name, method in methods.items()}
        show(title, results | {"the paper's TAN": papers_method(fleet)})
    rig = pd.read_csv(DATA / "plants/hydraulic.csv.gz")
    for part in rig.columns[-4:]:
        fleet = read_fleet(rig.iloc[:, :-4].assign(fault=rig[part]), **ROWS)
        rivals = {"LDA": LinearDiscriminantAnalysis(), "forest": RandomForestClassifier(random_state=0)}
        methods = {"TAN": ours} | {name: partial(plain, classifier) for name, classifier in rivals.items()}
        show(f"Hydraulic {part}", {name: cross_validated(fleet, method) for name, method in methods.items()})
    training = read_fleet(DATA / "plants/tep_train.csv.gz", conditions="none")
    test = read_fleet(DATA / "plants/tep_test.csv.gz", like=training.roles)
    table = diagnose(test, learn(training), each_flight=True)
    answers = pd.Index([*test.classes, "unknown"]).get_indexer(table["fault"])
    rival = plain(QuadraticDiscriminantAnalysis(reg_param=1e-6, tol=1e-12), training, test)
    show("Tennessee Eastman", {"TAN": scores(test, answers, table["probability"]), "QDA": scores(test, *rival)})
