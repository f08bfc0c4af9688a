"""Simulated fleets in the manner of the `airline` data, of any length and with any amount of dirt.

They come from a response surface of the pyCycle steady states in REFMODEL_DATA, with eight ordinary sensors.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from refmodel.data.indicators.polynomial import quadratic_terms
from refmodel.data.simulation import turbofan

MODULES = list(turbofan.MODULES)
LIMITS = [2.5, 4, 4.5, 2.5, 3.5]  # The size at which each module fails.
NOISE = {"T2": 0.06, "P2": 0.1, "Wf": 0.6, "T24": 0.18, "P24": 0.5, "T30": 0.17, "Ps30": 0.2}  # Percent.
NOISE |= {"T48": 0.4, "T50": 0.4, "Nc": 0.175}


@cache
def surface():
    points = pd.read_csv(Path(os.environ["REFMODEL_DATA"], "engine/cycle_points.csv"))
    inputs = points.loc[:, "alt":"lpt_flow"].to_numpy()
    centre, scale = inputs.mean(axis=0), inputs.std(axis=0)
    fit = RidgeCV(np.logspace(-3, 2, 11), alpha_per_target=True)
    fit.fit(quadratic_terms((inputs - centre) / scale), np.log(points[list(NOISE)].to_numpy()))
    return lambda rows: np.exp(fit.predict(quadratic_terms((rows - centre) / scale)))


def engine(rng, flights, faults, dirt, to_failure=False):
    """One engine's readings, its truth, and the flights after which it was washed."""
    at, age, constants = np.arange(flights), rng.integers(1500), turbofan.constants()
    pace = rng.lognormal(0, 0.25) * rng.uniform(0.7, 1.3, 10)
    health = constants["initial_wear"] + (age + at)[:, None] * constants["wear_per_flight"] * pace
    washes = np.cumsum(rng.integers(220, 280, flights // 200 + 2)) - rng.integers(250, 470)
    health[:, :6] -= (at - washes[np.searchsorted(washes, at).clip(1) - 1]).clip(0)[:, None] * rng.uniform(3e-4, 1e-3)
    sizes, onset = np.zeros((flights, len(MODULES))), flights - rng.integers(130, 300)
    for module in faults:
        growing = rng.integers(20, 71) if rng.random() < 0.5 else 1
        sizes[:, module] = rng.uniform(1.5, 3.5) * ((at - onset + 1) / growing).clip(0, 1)
        if to_failure:
            duration, steepness = 40 * 5.5 ** rng.random(), rng.uniform(1, 3)
            sizes[:, module] = (
                LIMITS[module] * np.expm1(steepness * (1 - at[::-1] / duration).clip(0)) / np.expm1(steepness)
            )
        flow = rng.uniform(0.5, 1) if module > 2 else -rng.uniform(1, 2)  # Per loss of efficiency, as in ProDiMES.
        health[:, 2 * module : 2 * module + 2] += np.outer(sizes[:, module], [-1, flow]) / np.hypot(1, flow)
        onset += rng.integers(30, 70)
    season = 6 * np.sin(2 * np.pi * (at / 1000 + rng.random())) + rng.normal(0, 5, flights)
    altitude = rng.integers(33, 38, flights) * 1000 + rng.normal(0, 25, flights).round()
    conditions = np.column_stack([altitude, rng.uniform(0.76, 0.82, flights), rng.uniform(92.5, 97.5, flights)])
    values = surface()(np.column_stack([conditions / [1, 1, 100], season, health]))
    errors = rng.normal(size=values.shape) + np.append([0, 0], rng.normal(0, 1, 8))
    shifted = np.full(flights, "", object)
    if not len(faults) and rng.random() < 0.1:
        sensor, since = rng.integers(2, 10), rng.integers(60, flights - 60)
        errors[since:, sensor] += rng.choice([-1, 1]) * rng.uniform(4, 8)
        shifted[since:] = list(NOISE)[sensor]
    luck = rng.random(values.shape) / dirt
    errors += (luck < 0.0025) * rng.choice([-1, 1], values.shape) * rng.uniform(5, 40, values.shape)
    values = np.select(
        [luck > 1 / dirt - 0.0005, luck > 1 / dirt - 0.0055],
        [-999, np.nan],
        values * (1 + errors * [*NOISE.values()] / 100),
    )
    table = pd.DataFrame(np.hstack([conditions, values]), columns=["alt", "Mach", "TRA", *NOISE])
    truth = pd.DataFrame(sizes, columns=MODULES).assign(shifted_sensor=shifted)
    return table.assign(cycle=age + at + 1), truth, age + 1 + washes[(washes >= 0) & (washes < flights - 1)]


def fleet(seed, healthy, per_module, doubles=0, flights=400, dirt=1, to_failure=False):
    """Flights, truth, events and findings. With `to_failure`, faults grow until they end the record."""
    rng = np.random.default_rng(seed)
    plan = [[]] * healthy + [[module] for module in range(len(MODULES))] * per_module
    plan += [rng.choice(len(MODULES), 2, replace=False) for _ in range(doubles)]
    tables, truths, events, findings = [], [], [], []
    for number, faults in enumerate(plan):
        table, truth, washes = engine(rng, flights, faults, dirt, to_failure)
        unit = f"E{number:03}"
        if to_failure:
            table["rul"] = np.arange(flights)[::-1] if len(faults) else np.nan
        tables.append(table.assign(unit=unit))
        truths.append(truth.assign(unit=unit))
        events += [(unit, cycle, "wash") for cycle in washes]
        findings += [(unit, table["cycle"].max(), MODULES[module]) for module in faults]
    logs = (
        pd.DataFrame(rows, columns=["unit", "cycle", last]) for rows, last in ((events, "kind"), (findings, "fault"))
    )
    return pd.concat(tables, ignore_index=True), pd.concat(truths, ignore_index=True), *logs


def makers_table(seed):
    """Each sensor's change in percent per unit of fault, each entry off by about 15%."""
    points = np.tile(np.append([35_000, 0.79, 0.95], np.zeros(11)), (len(MODULES) + 1, 1))
    for module in range(len(MODULES)):
        flow = 0.75 if module > 2 else -1.5
        points[module + 1, 4 + 2 * module : 6 + 2 * module] = 2 * np.array([-1, flow]) / np.hypot(1, flow)
    healthy, *faulty = surface()(points)[:, 2:]
    percent = 50 * (faulty / healthy - 1) * np.random.default_rng(seed).normal(1, 0.15, (len(MODULES), len(healthy)))
    return pd.DataFrame(percent, pd.Index(MODULES, name="fault"), list(NOISE)[2:]).reset_index()


def airline_scores(table, truth):
    """Per-flight results against the planted sizes, in percent. A fault is clear from its eleventh flight at size 1."""
    sizes, unit = truth[MODULES].to_numpy(), truth["unit"].to_numpy()
    clear = pd.DataFrame(sizes >= 1).groupby(unit).cumsum().to_numpy() > 10
    settled, count = ((sizes > 0) == clear).all(axis=1), clear.sum(axis=1)
    right = (table["faults"].str.get_dummies("+").reindex(columns=MODULES, fill_value=0) == clear).all(axis=1)
    shifted = truth["shifted_sensor"].fillna("")
    named = pd.Series([name in text.split(", ") for name, text in zip(shifted, table["suspect_sensor"], strict=True)])
    return {
        "single faults": 100 * right[settled & (count == 1)].mean(),
        "two faults": 100 * right[settled & (count == 2)].mean(),
        "alerted": 100 * table["alert"][count > 0].mean(),
        "false alerts per 1,000": 1000 * table["alert"][~sizes.any(axis=1)].mean(),
        "shifted sensors": 100
        * named.groupby(truth["unit"].where((shifted != "").groupby(unit).cumsum().between(1, 30))).any().mean(),
    }
