"""What a reference model can detect and isolate, before any data."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel import parallel
from refmodel.reasoner.reference.links import SILENT, Links
from refmodel.reasoner.reference.signature_analysis import SignatureAnalysis
from refmodel.reasoner.reference.single_fault import single_fault

_DRAWS = 20_000  # Healthy flights, and about as many again spread over the modes.


@dataclass(frozen=True)
class Analysis:
    """Rates are from flights simulated under the model and each read alone, from its monitors, by naive Bayes."""

    undetected: list[str]
    indistinguishable: list[list[str]]  # Modes with the same monitors, which no signature tells apart.
    redundant: list[list[str]]  # Monitors with the same modes.
    idle: list[str]  # Monitors that detect nothing.
    rates: pd.DataFrame  # Per mode: monitors, detection and isolation.
    detection: float  # Weighted by the priors, as is isolation.
    isolation: float
    false_alarm: float
    signatures: SignatureAnalysis


def analyze(links: Links, signatures: SignatureAnalysis, seed: int = 0) -> Analysis:
    seen_by = [tuple(links.monitor[own].tolist()) for own in links.by_mode]
    sees = [tuple(sorted(links.mode[links.of(at)].tolist())) for at in range(len(links.monitors))]
    per_mode = max(_DRAWS // len(links.modes), 20)
    truth = np.concatenate([np.zeros(_DRAWS, int), np.repeat(np.arange(1, len(links.modes) + 1), per_mode)])
    rng = np.random.default_rng(seed)
    found = np.empty(len(truth))
    right = np.empty(len(truth))
    for block in parallel.blocks(len(truth), 2**23 // (len(links.monitors) + len(links.modes))):
        posterior = np.nan_to_num(single_fault(links, draw_reports(links, truth[block], rng))).round(12)
        best = posterior == posterior.max(axis=1, keepdims=True)
        found[block] = ~best[:, 0]
        right[block] = best[np.arange(len(best)), truth[block]] & (best.sum(axis=1) == 1)
    detection, isolation = (outcome[_DRAWS:].reshape(-1, per_mode).mean(axis=1) for outcome in (found, right))
    columns = {"monitors": [len(own) for own in seen_by], "detection": detection, "isolation": isolation}
    weights = links.prior if links.prior.any() else None
    sensed = set(signatures.table.index)
    return Analysis(
        [mode for mode, own in zip(links.modes, seen_by, strict=True) if not own and mode not in sensed],
        _not_told_apart(dict(zip(links.modes, seen_by, strict=True)), signatures),
        _alike(pair for at, pair in enumerate(zip(links.monitors, sees, strict=True)) if at not in links.compounds),
        [monitor for monitor, own in zip(links.monitors, sees, strict=True) if not own],
        pd.DataFrame(columns, pd.Index(links.modes, name="failure_mode")),
        float(np.average(detection, weights=weights)),
        float(np.average(isolation, weights=weights)),
        float(found[:_DRAWS].mean()),
        signatures,
    )


def draw_reports(links: Links, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Simulated effective states for flights whose class is 0 (nominal) or a mode counted from 1."""
    luck = rng.random((len(truth), len(links.monitors)), np.float32)
    states = (luck < links.false_alarm.astype(np.float32)).view(np.int8)
    for label in np.unique(truth[truth > 0]):
        cells = np.ix_(truth == label, links.monitor[links.by_mode[label - 1]])
        states[cells] = luck[cells] < links.detection[links.by_mode[label - 1]]
    states[:, list(links.compound_of)] = SILENT
    return states


def _not_told_apart(seen_by: dict[str, tuple[int, ...]], signatures: SignatureAnalysis) -> list[list[str]]:
    by_monitors = _alike(pair for pair in seen_by.items() if pair[0] not in signatures.table.index)
    return by_monitors + [[one, other] for one, other in signatures.confused if seen_by[one] == seen_by[other]]


def _alike(signatures: Iterable[tuple[str, tuple[int, ...]]]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, signature in signatures:
        groups[signature].append(name)
    return [names for signature, names in groups.items() if signature and len(names) > 1]
