"""Data with a known truth, slow but plain answers to check against, and what several test files share."""

import io
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from refmodel import (
    ReferenceModel,
    Settings,
    diagnose,
    read_fleet,
)


def tree_table(rows=4000, parents=(-1, 0, 0, 1, 1, 2), seed=0, empty=0.0):
    """Three-state features drawn from a TAN with these parents."""
    rng = np.random.default_rng(seed)
    y, columns = rng.integers(3, size=rows), []
    for parent in parents:
        own = np.where(rng.random(rows) < 0.4, y, rng.integers(3, size=rows))
        columns.append(own if parent < 0 else np.where(rng.random(rows) < 0.6, columns[parent], own))
    codes = np.where(rng.random((len(parents), rows)) < empty, -1, columns)
    X = pd.DataFrame({f"x{n}": pd.Categorical.from_codes(c, list("abc")) for n, c in enumerate(codes)})
    return X, pd.Series(np.array(["nominal", "fan", "hpc"])[y], name="fault")


def enumerated(spec, evidence, at_most_one=False):
    """Each mode's marginal and P(no mode), by summing over every set of modes. None if the evidence is impossible."""
    priors = {name: mode["prior"] for name, mode in spec["failure_modes"].items()}
    worlds = np.array([w for w in product((0, 1), repeat=len(priors)) if sum(w) <= 1 or not at_most_one])
    weights = np.prod(np.where(worlds, list(priors.values()), 1 - np.array(list(priors.values()))), axis=1)
    for name, state in evidence.items():
        monitor = spec["monitors"][name]
        alarm = monitor["false_alarm"]
        quiet, tripped = np.full(len(worlds), 1.0 - alarm), np.full(len(worlds), float(alarm))
        for mode, detection in monitor["detects"].items():
            trips = worlds[:, list(priors).index(mode)] * ((detection - alarm) / (1 - alarm) if alarm < 1 else 0)
            quiet, tripped = quiet * (1 - trips), tripped + quiet * trips
        weights = weights * {0: quiet, 1: tripped, -1: 1}[state]
    return (weights @ worlds / weights.sum(), weights[0] / weights.sum()) if weights.sum() > 0 else None


def random_spec(modes, monitors, links, seed, prior=0.02):
    rng = np.random.default_rng(seed)
    return {
        "failure_modes": {f"f{mode}": {"prior": prior} for mode in range(modes)},
        "monitors": {
            f"m{monitor}": {
                "false_alarm": round(rng.uniform(0.005, 0.05), 3),
                "detects": {f"f{mode}": round(rng.uniform(0.5, 0.95), 2) for mode in rng.choice(modes, links, False)},
            }
            for monitor in range(monitors)
        },
    }


def monitor_flights(spec, rows, seed):
    """Flights drawn from a reference model. Half are healthy."""
    rng = np.random.default_rng(seed)
    fault = pd.Series(np.where(rng.random(rows) < 0.5, "nominal", rng.choice(list(spec["failure_modes"]), rows)))
    states = {
        name: (rng.random(rows) < fault.map(monitor["detects"]).astype(float).fillna(monitor["false_alarm"])).astype(
            int
        )
        for name, monitor in spec["monitors"].items()
    }
    return pd.DataFrame({"unit": np.arange(rows) // 50, "cycle": np.arange(rows) % 50 + 1, **states, "fault": fault})


def with_truth(results, flights):
    """Per-flight results beside the simulator's labels."""
    truth = flights[["unit", "cycle", "fault"]].astype({"unit": str, "fault": str}).rename(columns={"fault": "true"})
    truth["faulty_for"] = (truth["true"] != "nominal").groupby(truth["unit"]).cumsum()
    return results.merge(truth, on=["unit", "cycle"])


NO_LIFE = Settings(remaining_life=False)


def judged(flights, model, **reading):
    return with_truth(
        diagnose(read_fleet(flights, like=model.roles, **reading), model, each_flight=True),
        flights.drop_duplicates(["unit", "cycle"]),
    )


SMALL_ENSEMBLE = Settings(members=5, parameters={"n_estimators": 60, "learning_rate": 0.1})


def bearings(engines, seed, modes=2):
    """Another machine: no labels, other columns, and wear that grows to a planted failure."""
    rng = np.random.default_rng(seed)
    life = rng.integers(80, 160, engines)
    unit, hours = np.repeat(np.arange(engines), life), np.concatenate([np.arange(1, n + 1) for n in life])
    wear, load = np.expm1(4 * hours / life[unit]) / np.expm1(4), rng.uniform(1, 3, len(unit))
    signatures = np.array([[12, 6, 0, 3], [0, -5, 12, 3], [-9, 3, 3, -9]])[unit % modes]
    values = wear[:, None] * signatures + rng.normal(size=(len(unit), 4)) + 5 * load[:, None]
    return pd.DataFrame(values, columns=list("abcd")).assign(unit=unit, cycle=hours, load=load, rul=life[unit] - hours)


def read_bearings(table, **roles):
    return read_fleet(table, conditions="load", **roles)


FIXTURES = Path(__file__).parent / "fixtures/format-1"


def printed_table(result):
    return pd.read_csv(io.StringIO(result.stdout))


def fleet_content(fleet):
    columns = {name: np.nan_to_num(values, nan=-1).tolist() for name, values in fleet.columns().items()}
    return fleet.units, fleet.engine.tolist(), fleet.cycle.tolist(), columns, [fleet.classes[n] for n in fleet.labels]


BOLD = "<b>fan</b>"


SCRIPT = "</script><img src=x onerror=alert(1)>"


AWKWARD = ["T48: °R", 'say "hi"', "a[0] (x)", "<b>fan</b>", "back\\n &amp; slash", "table"]


DRAFT = (FIXTURES / "engine.yaml").read_text()


# Six sensors with unit noise. `seal` moves one alone.
SIGNATURES = {"leak": [6, 4, 0, 0, -3, 0], "rub": [0, -4, 6, 3, 0, 0], "seal": [0, 0, 0, 0, 0, 9]}


def pump(unit, flights=200, seed=0, wear=0.004, **faults):
    """One machine with a level and a rate of wear of its own. A fault is (onset, flights to reach size 1)."""
    rng, cycle = np.random.default_rng([seed, unit]), np.arange(1, flights + 1)
    load = rng.uniform(1, 3, flights)
    values = 500 + 5 * load[:, None] + rng.normal(size=6) + rng.normal(size=(flights, 6))
    values += np.outer(cycle * wear * rng.uniform(0.7, 1.3), [1, 1, 1, 0, -1, 0])
    sizes = {name: ((cycle - onset + 1) / growing).clip(0, 1) for name, (onset, growing) in faults.items()}
    values += sum(np.outer(size, SIGNATURES[name]) for name, size in sizes.items())
    labels = ["+".join(name for name in sizes if sizes[name][at]) or "nominal" for at in range(flights)]
    return pd.DataFrame(values, columns=list("abcdef")).assign(unit=unit, cycle=cycle, load=load, fault=labels)


def moved(flights, after, change):
    flights.loc[flights["cycle"] > after, list("abcdef")] += change
    return flights


def pump_history(per_fault=2, healthy=30):
    plans = [{}] * healthy + [{name: (100, 1 + 30 * (n % 2))} for name in SIGNATURES for n in range(per_fault)]
    return pd.concat([pump(unit, **faults) for unit, faults in enumerate(plans)], ignore_index=True)


def each_flight(flights, model, log=(), **options):
    """One machine's results by cycle. `log` holds (cycle, kind) or (cycle, kind, fault)."""
    rows = [(flights["unit"].iloc[0], *entry, "")[:4] for entry in log]
    events = pd.DataFrame(rows, columns=["unit", "cycle", "kind", "fault"]) if rows else None
    fleet = read_fleet(flights, like=model.roles, events=events)
    return diagnose(fleet, model, each_flight=True, **options).set_index("cycle")


def lasting_reports(spec, engines, flights, seed, most=2):
    """Reports drawn from a reference model, a fifth of them missing. Engine n gets n % (most + 1) lasting faults."""
    rng, modes = np.random.default_rng(seed), list(spec["failure_modes"])
    onset = np.full((engines, len(modes)), flights)
    for engine, own in enumerate(onset):
        count = engine % (most + 1)
        own[rng.choice(len(modes), count, replace=False)] = rng.integers(flights // 2, size=count)
    present = dict(zip(modes, (np.arange(flights)[:, None] >= onset[:, None]).reshape(-1, len(modes)).T, strict=True))
    table = {"unit": np.repeat(np.arange(engines), flights), "cycle": np.tile(np.arange(flights) + 1, engines)}
    for name, monitor in spec["monitors"].items():
        sound = 1 - monitor["false_alarm"]
        quiet = sound * np.prod([((1 - d) / sound) ** present[mode] for mode, d in monitor["detects"].items()], axis=0)
        table[name] = np.where(rng.random(engines * flights) < 0.2, -1, rng.random(engines * flights) > quiet)
    names = np.array(modes)
    labels = ["+".join(sorted(names[row])) or "nominal" for row in np.column_stack([*present.values()])]
    return pd.DataFrame(table | {"fault": labels})


def by_reference(table, spec, events=None, **options):
    model = ReferenceModel.from_dict(spec)
    fleet = read_fleet(table, monitors=model.state_columns, learning=False, events=events)
    return diagnose(fleet, model, each_flight=True, **options)


def named(results):
    """Each flight's faults, spelt as a label is."""
    return results["faults"].map(lambda faults: "+".join(sorted(faults.split("+"))) or "nominal")


def pump_spec(spelt=lambda change: change, **more):
    """A reference model with the pumps' true signatures."""
    modes = {
        name: {"prior": 0.005, "signature": {s: spelt(c) for s, c in zip("abcdef", changes, strict=True) if c}}
        for name, changes in SIGNATURES.items()
    }
    return {"failure_modes": modes | more.pop("modes", {}), **more}


def growing(unit, duration=None, fault="leak", limit=1.5, flights=260, stop=None):
    """A pump whose fault grows for `duration` flights, and ends the record at `limit`. It stalls at the size `stop`."""
    table = pump(unit, flights)
    if duration is None:
        return table.assign(rul=np.nan)
    left = flights - table["cycle"]
    size = (limit * np.expm1(2 * (1 - left / duration).clip(0)) / np.expm1(2)).clip(upper=stop)
    table[list("abcdef")] += np.outer(size, SIGNATURES[fault])
    return table.assign(fault=np.where(size > 0, fault, "nominal"), rul=left)


def growing_fleet(first, healthy, failing):
    """Leaks end life at a smaller size than rubs."""
    rng, kinds = np.random.default_rng(first), [("leak", 1.2), ("rub", 2.4)]
    tables = [growing(first + n, rng.integers(50, 110), *kinds[n % 2], rng.integers(150, 400)) for n in range(failing)]
    return pd.concat(tables + [growing(first + failing + n) for n in range(healthy)], ignore_index=True)


def life_scores_of(table, true):
    """RMSE against the capped truth, and the share of it that the intervals hold."""
    true = np.minimum(true.to_numpy(), table["horizon"].to_numpy())
    return np.sqrt(np.mean((table["rul"] - true) ** 2)), np.mean(
        (table["rul_low"] - 1e-6 <= true) & (true <= table["rul_high"] + 1e-6)
    )
