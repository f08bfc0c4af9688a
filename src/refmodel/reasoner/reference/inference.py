"""Each mode's probability from monitors' states, by any of the three methods."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel.errors import ImpossibleEvidence, InputError
from refmodel.progress import track
from refmodel.reasoner.reference import w_algorithm
from refmodel.reasoner.reference.links import Links
from refmodel.reasoner.reference.noisy_or import noisy_or
from refmodel.reasoner.reference.single_fault import single_fault

METHODS = ("noisy-or", "w", "nb")


class Inference(NamedTuple):
    probabilities: np.ndarray  # Flights x (nominal, modes). NaN where the evidence is impossible.
    approximate: np.ndarray  # Flights.


def infer(links: Links, states: np.ndarray, method: str, strict: bool) -> Inference:
    """`states` is flights x monitors."""
    if method not in METHODS:
        raise InputError(f"a reference model's method is one of {', '.join(METHODS)}; got {method!r}.")
    if method == "nb":
        return Inference(single_fault(links, states), np.zeros(len(states), bool))
    pattern, distinct = distinct_reports(states)
    results = np.full((len(distinct), len(links.modes) + 1), np.nan)
    approximate = np.zeros(len(distinct), bool)
    for at, reports in enumerate(track(distinct, "Reasoning") if len(distinct) > 2000 else distinct):
        try:
            if method == "w":
                results[at] = w_algorithm.probabilities(
                    links, reports, w_algorithm.groups_for(links, reports, strict), strict
                )
            else:
                marginals = noisy_or(links, reports)
                results[at] = np.append(marginals.nominal, marginals.modes)
                approximate[at] = marginals.approximate
        except ImpossibleEvidence:
            continue
    return Inference(results[pattern], approximate[pattern])


def distinct_reports(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flights with the same reports are reasoned about once."""
    pattern, distinct = pd.factorize(np.array([row.tobytes() for row in states], object))
    return pattern, np.frombuffer(b"".join(distinct), np.int8).reshape(-1, states.shape[1])
