"""Simulated fleets at cruise, with a planted truth."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel.data.loading.assign_roles import SIMULATED
from refmodel.data.simulation import service, turbofan
from refmodel.errors import InputError
from refmodel.names import choose, joined_faults

FAULTS = ("fan", "hpc", "hpt")
INDICATORS = ("SmFan", "SmLPC", "SmHPC")
COLUMNS = ("alt", "Mach", "TRA", *INDICATORS, "Wf", "T48", "T2", "T50", "P2", "Nf", "Nc")
_FAILURE = 5.0  # % loss of efficiency at which a module fails.


@dataclass(frozen=True)
class Simulation:
    flights: pd.DataFrame
    findings: pd.DataFrame
    events: pd.DataFrame


def simulate(
    engines: int | None = None,
    flights: int | None = None,
    seed: int = 0,
    *,
    faults: Sequence[str] = FAULTS,
    faulty: float | None = None,
    abrupt: float = 0.5,
    maintenance: bool = False,
    sensor_fault: str | None = None,
    in_service: bool | None = None,
    first_unit: int = 1,
) -> Simulation:
    """A simulated fleet at cruise, with its true faults and remaining life.

    Without `engines` it is the built-in fleet, which is like an operator's: 60 engines of 200 flights, in service, of
    which one in four gets a fault. With `engines` it is a clean set to learn from, of 150 flights each, in which three
    in four do.

    Parameters
    ----------
    engines : Their number.
    flights : Per engine, at most. The record of an engine that fails is shorter.
    seed : The same seed gives the same fleet.
    faults : The modules that can fail, of fan, lpc, hpc, hpt and lpt.
    faulty : The share of engines that get a fault, which grows until the engine fails.
    abrupt : The share of faults that start with a jump.
    maintenance : Wash every engine once, and repair or overhaul half of the faulty ones.
    sensor_fault : From mid-record, "T48=2" biases that sensor by 2%, and "T48=stuck" freezes it.
    in_service : Compressors foul and are washed, and readings have spikes, sentinels and gaps. One faulty engine in 15
        gets a second fault, and one healthy engine in 45 a shifted sensor.
    first_unit : The number of the first engine, for a fleet that is made in parts.

    Returns
    -------
    Three tables: `flights`, shop `findings`, and the maintenance log `events`. The column `rul` of the flights is
    empty for an engine without a fault.

    Examples
    --------
    >>> from refmodel import simulate
    >>> simulate(engines=2, flights=50, faulty=0).flights.shape
    (100, 18)
    """
    in_service = engines is None if in_service is None else in_service
    engines, flights, faulty = fleet_shape(engines, flights, faulty)
    if min(engines, flights) < 1 or not (0 <= faulty <= 1 and 0 <= abrupt <= 1):
        raise InputError("engines and flights must be at least 1, and shares must lie from 0 to 1.")
    rng = np.random.default_rng([seed, first_unit])
    modules = [turbofan.MODULES.index(choose(name, turbofan.MODULES, "fault")) for name in faults]
    plan = _plan(rng, engines, flights, modules, faulty)
    plan["jump"] = np.where(rng.random(engines) < abrupt, rng.uniform(1, 3, engines), 0)
    if maintenance:
        _maintain(rng, plan, flights)
    plan["unit"] = [f"SIM-{number:03}" for number in range(first_unit, first_unit + engines)]
    lengths = np.where(plan.mended < flights, flights, np.minimum(plan.life, flights)).astype(int)
    engine = np.repeat(np.arange(engines), lengths)
    cycle = np.arange(len(engine)) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 1
    own = {name: plan[name].to_numpy()[engine] for name in plan.columns.drop("unit")}
    sick = (cycle >= own["onset"]) & (cycle <= own["mended"])
    health, label = _health(rng, own, engine, cycle, sick), np.where(sick, own["module"] + 1, 0)
    classes, findings, events = ["nominal", *turbofan.MODULES], _findings(plan, lengths), _events(plan, lengths)
    if in_service:
        washes = service.foul(rng, health, engine, cycle)
        events = pd.concat([events, washes.assign(unit=plan.unit.to_numpy()[washes.unit])])
        events = events.sort_values(["unit", "cycle"], ignore_index=True)
        for at, module in _second_faults(rng, plan, lengths, modules):
            rows = np.flatnonzero(sick & (engine == at))
            rows = rows[len(rows) // 3 :]
            _damage(health, rows, np.full(len(rows), module), np.full(len(rows), _FAILURE / 2), own["flow_share"][rows])
            both = joined_faults([classes[label[rows[0]]], turbofan.MODULES[module]])
            classes += [both] * (both not in classes)
            label[rows] = classes.index(both)
            findings = pd.concat([findings, findings[findings.index == at].assign(fault=turbofan.MODULES[module])])
    table = _measured(rng, health)
    if in_service:
        service.shift_sensors(rng, table, engine, cycle > flights // 2, np.flatnonzero(np.isinf(plan.onset)))
        service.soil(rng, table)
    if sensor_fault:
        _spoil(table, sensor_fault, engine, cycle > flights // 2)
    table.insert(0, "unit", pd.Categorical.from_codes(engine, plan.unit))
    table.insert(1, "cycle", cycle)
    table["fault"] = pd.Categorical.from_codes(label, classes)
    table["rul"] = np.where(np.isfinite(own["life"]) & (cycle <= own["mended"]), own["life"] - cycle, np.nan)
    table[SIMULATED] = True
    table["fault"] = table["fault"].cat.remove_unused_categories()
    return Simulation(table, findings.sort_index(kind="stable"), events)


def fleet_shape(engines: int | None, flights: int | None, faulty: float | None) -> tuple[int, int, float]:
    """The three with their defaults: those of the built-in fleet, unless `engines` is given."""
    usual_flights, usual_faulty = (200, 0.25) if engines is None else (150, 0.75)
    return (
        60 if engines is None else engines,
        usual_flights if flights is None else flights,
        usual_faulty if faulty is None else faulty,
    )


def _plan(rng: np.random.Generator, engines: int, flights: int, faults: list[int], faulty: float) -> pd.DataFrame:
    sick = rng.permutation(engines) < round(faulty * engines * bool(faults))
    modules = np.array(faults or [0])
    onset = np.where(sick, np.ceil(flights * rng.uniform(0.15, 0.7, engines)), np.inf)
    plan = {"module": modules[np.cumsum(sick) % len(modules)], "onset": onset}
    plan["life"] = onset + np.ceil(flights * rng.uniform(0.45, 0.7, engines))
    plan["flow_share"] = rng.uniform(0.5, 1.0, engines)
    plan["age"] = rng.uniform(0, 1500, engines)  # Flights before the record starts, which set the wear.
    return pd.DataFrame(plan).assign(washed=np.inf, mended=np.inf, overhaul=False)


def _maintain(rng: np.random.Generator, plan: pd.DataFrame, flights: int) -> None:
    plan["washed"] = np.ceil(flights * rng.uniform(0.2, 0.8, len(plan)))
    removal = plan.onset + np.ceil(flights * rng.uniform(0.25, 0.4, len(plan)))
    plan["mended"] = removal.where((rng.random(len(plan)) < 0.5) & (removal < flights), np.inf)
    plan["overhaul"] = rng.random(len(plan)) < 0.3


def _health(
    rng: np.random.Generator,
    own: dict[str, np.ndarray],
    engine: np.ndarray,
    cycle: np.ndarray,
    sick: np.ndarray,
) -> np.ndarray:
    """Flights x (efficiency, flow) of each module, in %."""
    constants = turbofan.constants()
    renewed = own["overhaul"] & (cycle > own["mended"])
    flown = np.where(renewed, cycle - own["mended"], own["age"] + np.minimum(cycle, 3000))
    health = constants["initial_wear"] + flown[:, None] * constants["wear_per_flight"]
    health *= rng.uniform(0.6, 1.4, (engine[-1] + 1, health.shape[1]))[engine]
    health[cycle > own["washed"], :6] *= 0.5  # A wash removes the compressors' fouling.
    rows = np.flatnonzero(sick)
    onset, life, jump, module = (own[name][rows] for name in ("onset", "life", "jump", "module"))
    loss = jump + (_FAILURE - jump) * np.expm1(1.5 * (cycle[rows] - onset + 1) / (life - onset + 1)) / np.expm1(1.5)
    _damage(health, rows, module, loss, own["flow_share"][rows])
    return health


def _damage(health: np.ndarray, rows: np.ndarray, module: np.ndarray, loss: np.ndarray, flow_share: np.ndarray) -> None:
    health[rows, 2 * module] -= loss
    turbine = module >= turbofan.MODULES.index("hpt")  # A worn turbine passes more flow; a compressor less.
    health[rows, 2 * module + 1] += np.where(turbine, 1, -1) * loss * flow_share


def _second_faults(
    rng: np.random.Generator, plan: pd.DataFrame, lengths: np.ndarray, modules: list[int]
) -> list[tuple[int, int]]:
    """Engines, and the other module that fails on each. They are those whose first fault is on record the longest."""
    faulty = (np.minimum(lengths, plan.mended) - plan.onset)[plan.onset <= lengths]
    chosen = faulty.nlargest(round(len(faulty) / 15)).index if len(set(modules)) > 1 else []
    return [(at, rng.choice([module for module in modules if module != plan.module[at]])) for at in chosen]


def _measured(rng: np.random.Generator, health: np.ndarray) -> pd.DataFrame:
    rows, constants = len(health), turbofan.constants()
    alt = rng.normal(35_000, 150, rows).round()
    mach = rng.uniform(0.76, 0.82, rows).round(4)
    throttle, warmth = rng.uniform(93.5, 97.5, rows).round(2), rng.normal(0, 5, rows)
    outputs = turbofan.readings(np.column_stack([alt, mach, throttle / 100, warmth]), health)
    outputs += rng.standard_normal(outputs.shape) * constants["noise"]
    table = pd.DataFrame(outputs.round(4), columns=constants["outputs"].tolist())
    return table.assign(alt=alt, Mach=mach, TRA=throttle)[list(COLUMNS)]


def _spoil(table: pd.DataFrame, sensor_fault: str, engine: np.ndarray, late: np.ndarray) -> None:
    name, _, how = sensor_fault.partition("=")
    sensor = choose(name, COLUMNS, "sensor")
    if how.lower() == "stuck":
        table.loc[late, sensor] = table[sensor][late].groupby(engine[late]).transform("first")
        return
    if not re.fullmatch(r"[+-]?\d+(\.\d+)?%?", how):
        raise InputError(f"a sensor fault reads like T48=2 (%) or T48=stuck; got {sensor_fault!r}.")
    table.loc[late, sensor] *= 1 + float(how.removesuffix("%")) / 100


def _findings(plan: pd.DataFrame, lengths: np.ndarray) -> pd.DataFrame:
    """Each faulty engine goes to the shop when it is mended, or else at the end of its record."""
    found = plan.assign(cycle=np.minimum(plan.mended, lengths).astype(int))[plan.onset <= lengths]
    return found.assign(fault=np.array(turbofan.MODULES)[found.module])[["unit", "cycle", "fault"]]


def _events(plan: pd.DataFrame, lengths: np.ndarray) -> pd.DataFrame:
    washes = plan.assign(cycle=plan.washed, kind="wash")[plan.washed < lengths]
    repairs = plan.assign(cycle=plan.mended, kind=np.where(plan.overhaul, "overhaul", "repair"))
    events = pd.concat([washes, repairs[plan.mended < lengths]])[["unit", "cycle", "kind"]]
    return events.astype({"cycle": int}).sort_values(["unit", "cycle"], ignore_index=True)
