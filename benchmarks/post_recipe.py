"""The baseline for remaining life, on plain pandas and XGBoost.

Sensors are normalised per regime; the features are their running mean, deviation and slope, with PC2 of the last
60 cycles and its running mean.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

SETTINGS, SENSORS, CAP = [2, 3, 4], list(range(5, 26)), 125


def read(path):
    table = pd.read_csv(path, sep=r"\s+", header=None).rename(columns={0: "unit", 1: "cycle"})
    return table.assign(rul=table.groupby("unit").cycle.transform("max") - table.cycle)


def fit(training, seeds):
    """Returns a function from flights to their forecasts."""
    regimes = KMeans(6, n_init=3, random_state=0).fit(training[SETTINGS])
    by_regime = training[SENSORS].groupby(regimes.labels_)
    mean, deviation = by_regime.mean(), by_regime.std()
    varying = [sensor for sensor in SENSORS if deviation[sensor].min() > 1e-6]

    def normalised(table):
        regime = regimes.predict(table[SETTINGS])
        return (table[varying] - mean[varying].to_numpy()[regime]) / deviation[varying].to_numpy()[regime], regime

    pca = make_pipeline(StandardScaler(), PCA(2)).fit(normalised(training)[0][training.rul < 60])

    def features(table):
        (values, regime), time = normalised(table), table.cycle.astype(float)

        def running(terms):
            return terms.groupby(table.unit).cumsum().div(table.groupby("unit").cumcount() + 1, axis=0)

        level, pc2 = running(values), pd.Series(pca.transform(values)[:, 1], table.index)
        spread = (running(values**2) - level**2).clip(lower=0) ** 0.5
        slope = (running(values.mul(time, axis=0)) - level.mul(running(time), axis=0)).div(
            running(time**2) - running(time) ** 2 + 1e-9, axis=0
        )
        return np.column_stack([time, regime, values, level, spread, slope, pc2, running(pc2)])

    X, y = features(training), training.rul.clip(upper=CAP)
    options = {"n_estimators": 500, "max_depth": 6, "learning_rate": 0.03, "subsample": 0.8, "colsample_bytree": 0.8}
    members = [XGBRegressor(**options, random_state=seed).fit(X, y) for seed in range(seeds)]
    return lambda table: np.mean([member.predict(features(table)) for member in members], axis=0)
