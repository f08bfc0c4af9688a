"""python contenders.py NAME PATH REPEATS: one Python contender's timings, as JSON. Exits with 3 if it is missing."""

import json
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from measure import median_time


def read(path):
    table = pd.read_parquet(path)
    return table, table.drop(columns="fault"), table["fault"]


def refmodel_tan(path, repeats):
    from refmodel import TANClassifier, cross_validate

    _, X, y = read(path)
    estimator = TANClassifier(bins="mdl")
    fit, tan = median_time(lambda: estimator.fit(X, y), repeats)
    predict, _ = median_time(lambda: tan.predict(X), repeats)
    cv, result = median_time(lambda: cross_validate(estimator, X, y, folds=np.arange(len(y)) % 10), repeats)
    times = {"fit": fit, "predict": predict, "cv": cv}
    accuracies = {"accuracy": 100 * result.accuracy, "on training": 100 * np.mean(tan.predict(X) == y)}
    del result
    tracemalloc.start()
    cross_validate(estimator, X, y, folds=np.arange(len(y)) % 10)
    return times | accuracies | {"work_mb": tracemalloc.get_traced_memory()[1] / 2**20}


def pgmpy_tan(path, repeats):
    from pgmpy.estimators import TreeSearch
    from pgmpy.models import DiscreteBayesianNetwork

    table, X, y = read(path)

    def learn():
        search = TreeSearch(table, root_node=X.columns[0], n_jobs=1)
        return DiscreteBayesianNetwork(search.estimate("tan", "fault", show_progress=False).edges()).fit(table)

    fit, network = median_time(learn, repeats)
    predict, predicted = median_time(lambda: network.predict(X, n_jobs=1), repeats)
    return {
        "fit": fit,
        "predict": predict,
        "on training": 100 * np.mean(predicted["fault"].astype(str) == y.astype(str)),
    }


def pyagrum_tan(path, repeats):
    from pyagrum import skbn

    _, X, y = read(path)
    X, y = X.astype(str), y.astype(str)
    make = getattr(skbn, "createBNClassifier", skbn.BNClassifier)
    fit, tan = median_time(lambda: make(learningMethod="TAN", prior="Smoothing").fit(X, y), repeats)
    predict, predicted = median_time(lambda: tan.predict(X), repeats)
    return {"fit": fit, "predict": predict, "on training": 100 * np.mean(predicted == y.to_numpy())}


def refmodel_noisy_or(path, repeats):
    from refmodel import ReferenceModel

    load, model = median_time(lambda: ReferenceModel.load(path), repeats)
    with open(f"{path}.json") as file:
        evidence = json.load(file)
    query, result = median_time(lambda: model.reason(evidence), 5 * repeats)
    return {"load": load, "query": query, "leaders": sorted(result.probabilities.nlargest(3).index)}


def pyagrum_loopy(path, repeats):
    import pyagrum
    import yaml

    with open(path) as file, open(f"{path}.json") as reports:
        spec, evidence = yaml.load(file, yaml.CSafeLoader), json.load(reports)
    network = pyagrum.BayesNet()
    for name, mode in spec["failure_modes"].items():
        network.cpt(network.add(name, 2)).fillWith([1 - mode["prior"], mode["prior"]])
    for name, monitor in spec["monitors"].items():
        leak = monitor["false_alarm"]
        network.addNoisyORNet(pyagrum.RangeVariable(name, name, 0, 1), leak)
        for mode, detection in monitor["detects"].items():
            network.addWeightedArc(mode, name, (detection - leak) / (1 - leak))

    def query():
        inference = pyagrum.LoopyBeliefPropagation(network)
        inference.setEvidence(evidence)
        inference.makeInference()
        return pd.Series({name: inference.posterior(name)[1] for name in spec["failure_modes"]})

    seconds, probabilities = median_time(query, repeats)
    return {"query": seconds, "leaders": sorted(probabilities.nlargest(3).index)}


def refmodel_life(path, repeats):
    from refmodel import learn, read_fleet

    return {"fit": median_time(lambda: learn(read_fleet(path)), repeats)[0]}


def post_life(path, repeats):
    import post_recipe

    return {"fit": median_time(lambda: post_recipe.fit(post_recipe.read(path), seeds=25), 1)[0]}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        print(json.dumps(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3]))))
    except ModuleNotFoundError:
        sys.exit(3)
