"""A turbofan at cruise, as a response surface. scripts/fit_engine.py fits its coefficients."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from refmodel import parallel
from refmodel.data.indicators.polynomial import quadratic_terms

MODULES = ("fan", "lpc", "hpc", "hpt", "lpt")


@cache
def constants() -> dict[str, np.ndarray]:
    stored = json.loads(files("refmodel.data.simulation").joinpath("turbofan.json").read_text(encoding="utf-8"))
    return {name: np.array(values) for name, values in stored.items()}


def readings(conditions: np.ndarray, health: np.ndarray) -> np.ndarray:
    """Noise-free outputs from alt, Mach, fan speed and dT, and each module's % change of efficiency and flow."""
    engine = constants()
    outputs = np.empty((len(health), len(engine["outputs"])))
    for block in parallel.blocks(len(health), 2048):
        inputs = (np.hstack([conditions[block], health[block]]) - engine["centre"]) / engine["scale"]
        outputs[block] = np.exp(quadratic_terms(inputs) @ engine["coefficients"].T + engine["intercept"])
    return outputs
