"""A reference model's diagnosis of a table of flights. Each flight is judged by its own reports."""

import numpy as np
import pandas as pd

from refmodel.data.timeline import Timeline
from refmodel.errors import ImpossibleEvidence, InputError
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.reference import NOMINAL
from refmodel.names import listing
from refmodel.progress import track
from refmodel.reasoner.monitoring.persistence import fault_log_odds, held_since
from refmodel.reasoner.reference import w_algorithm
from refmodel.reasoner.reference.links import INDICTS, SILENT, Links
from refmodel.reasoner.reference.noisy_or import noisy_or
from refmodel.reasoner.reference.single_fault import single_fault

METHODS = ("noisy-or", "w", "nb")


def infer(links: Links, states: np.ndarray, method: str, strict: bool) -> tuple[np.ndarray, np.ndarray]:
    """Flights x (nominal, modes), NaN where the evidence is impossible; and which flights are approximate."""
    if method not in METHODS:
        raise InputError(f"a reference model's method is one of {', '.join(METHODS)}; got {method!r}.")
    if method == "nb":
        return single_fault(links, states), np.zeros(len(states), bool)
    pattern, distinct = _patterns(states)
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
    return results[pattern], approximate[pattern]


def _patterns(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flights with the same reports are reasoned about once."""
    pattern, distinct = pd.factorize(np.array([row.tobytes() for row in states], object))
    return pattern, np.frombuffer(b"".join(distinct), np.int8).reshape(-1, states.shape[1])


def diagnose_states(
    links: Links, states: np.ndarray, stamps: np.ndarray, spans: Timeline, method: str, strict: bool
) -> Diagnosis:
    states = links.effective(states)
    probabilities, approximate = infer(links, states, method, strict)
    impossible, silent = np.isnan(probabilities[:, 0]), (states == SILENT).all(axis=1)
    verdict = np.where(impossible | silent, len(links.modes) + 1, np.nan_to_num(probabilities).round(12).argmax(axis=1))

    def evidence(rows: np.ndarray) -> list[str]:
        pattern, _ = _patterns(states[rows])
        firsts = rows[np.unique(pattern, return_index=True)[1]]
        words = [_words(links, states[row], probabilities[row], int(verdict[row])) for row in firsts]
        return [words[number] for number in pattern.tolist()]

    return Diagnosis(
        (NOMINAL, *links.modes),
        probabilities,
        verdict,
        held_since(verdict, stamps, spans),
        fault_log_odds(probabilities),
        np.where(impossible, np.inf, 0),
        evidence,
        approximate=approximate,
    )


def _words(links: Links, states: np.ndarray, probabilities: np.ndarray, verdict: int) -> str:
    indicting = set(np.flatnonzero(states == INDICTS).tolist())
    if np.isnan(probabilities[0]):
        named = listing(links.monitors[at] for at in sorted(indicting))
        return f"impossible under the model; indicting: {named or 'none'}"
    if verdict >= len(probabilities):
        return "no monitor reported"
    parts = []
    if verdict:
        close = np.flatnonzero(probabilities[1:] >= min(0.5, probabilities[verdict] / 2))
        own = links.by_mode[verdict - 1]
        strongest = links.monitor[own[np.argsort(-links.weights[INDICTS, own], kind="stable")]]
        parts.append(listing((links.monitors[at] for at in strongest if at in indicting), 4))
        for word, chosen in (
            ("also", probabilities[close + 1] > 0.6),
            ("or", probabilities[close + 1] <= 0.6),
        ):
            others = [links.modes[mode] for mode in close[chosen] if mode != verdict - 1]
            parts.append(f"{word} {listing(others, 4)}" if others else "")
        indicting -= {at for mode in close for at in links.monitor[links.by_mode[mode]].tolist()}
    parts.append(f"unexplained: {listing((links.monitors[at] for at in sorted(indicting)), 4)}" if indicting else "")
    return "; ".join(filter(None, parts))
