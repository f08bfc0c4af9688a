"""Seeded data for the benchmarks."""

import numpy as np
import pandas as pd


def table(rows, columns, classes=4, seed=0):
    """Gaussian features that hang together in a random tree, each shifted a little by the class."""
    rng = np.random.default_rng(seed)
    label, values = rng.integers(classes, size=rows), np.empty((columns, rows))
    for column in range(columns):
        inherited = 0.7 * values[rng.integers(column)] if column else 0
        values[column] = inherited + rng.normal(0, 0.3, classes)[label] + 0.7 * rng.standard_normal(rows)
    frame = pd.DataFrame(values.T.round(4), columns=[f"x{column}" for column in range(columns)])
    return frame.assign(fault=pd.Categorical.from_codes(label, [f"c{number}" for number in range(classes)]))


def binned(frame, bins=5):
    states = [f"s{state}" for state in range(bins)]
    return frame.assign(**{name: pd.qcut(frame[name], bins, labels=states) for name in frame.columns[:-1]})


def reference(modes, monitors, seed=0, links=4):
    rng = np.random.default_rng(seed)
    return {
        "format": 1,
        "failure_modes": {f"f{mode}": {"prior": float(10 ** rng.uniform(-4, -2))} for mode in range(modes)},
        "monitors": {
            f"m{monitor}": {
                "false_alarm": round(rng.uniform(0.001, 0.02), 4),
                "detects": {f"f{mode}": round(rng.uniform(0.5, 0.95), 3) for mode in rng.choice(modes, links, False)},
            }
            for monitor in range(monitors)
        },
    }


def reports(spec, indicting):
    """Every monitor reports. Those of the first few modes indict."""
    chosen = [
        name
        for mode in list(spec["failure_modes"])[:50]
        for name, m in spec["monitors"].items()
        if mode in m["detects"]
    ]
    return dict.fromkeys(spec["monitors"], 0) | dict.fromkeys(list(dict.fromkeys(chosen))[:indicting], 1)


def fleet(engines, flights, sensors=8, faults=3, empty=0.0, seed=0):
    """Engines with one condition, any number of sensors, and faults that grow until failure."""
    rng = np.random.default_rng(seed)
    unit, cycle = np.repeat(np.arange(engines), flights), np.tile(np.arange(1, flights + 1), engines)
    onset = flights * rng.uniform(0.3, 0.7, engines)[unit]
    life = np.ceil(flights * rng.uniform(1, 1.3, engines))[unit]
    size = ((cycle - onset) / (life - onset)).clip(0)
    fault = unit % faults
    alt = rng.normal(35, 1, len(unit))
    values = rng.standard_normal((len(unit), sensors)) + rng.standard_normal((engines, sensors))[unit] + alt[:, None]
    values += size[:, None] * rng.normal(0, 8, (faults, sensors))[fault]
    values[rng.random(values.shape) < empty] = np.nan
    frame = pd.DataFrame(values.round(3), columns=[f"s{sensor}" for sensor in range(sensors)])
    labels = pd.Categorical.from_codes((fault + 1) * (size > 0), ["nominal", *(f"f{n}" for n in range(faults))])
    return frame.assign(unit=unit, cycle=cycle, alt=alt.round(3), fault=labels, rul=life - cycle)
