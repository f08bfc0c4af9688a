"""Choosing, on held-out engines, among the settings of which none wins everywhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.indicators.constants import ENOUGH_ENGINES
from refmodel.data.indicators.indicators import Evidence, Indicators
from refmodel.data.timeline import Timeline
from refmodel.reasoner.monitoring.belief import BeliefFilter
from refmodel.reasoner.monitoring.calibration import FLIGHT_WEIGHTS, Calibration, brier
from refmodel.reasoner.monitoring.features import network_features
from refmodel.reasoner.tan.fitting import fit_networks
from refmodel.reasoner.tan.inference import log_likelihood, log_prior, normalised
from refmodel.reasoner.tan.options import NetworkOptions

NETWORKS, SIGNATURES = ("tan", "nb"), "signatures"
_FOLDS, _MOST_FLIGHTS = 3, 15_000
_FORGIVEN = 0.01  # In weighing a flight. Rarer surprises than this are left to the calibration.
_ROWS_TO_CHOOSE = 30  # Per class. With fewer, luck would choose.
_ROWS_FOR_FINE_BINS = 400  # Per class. With fewer, the cuts seldom reach the usual cap.
_GOOD_ENOUGH = 0.005  # A share of wrong answers that leaves nothing to choose.
# The fleet's level costs the sizes, trends and suspect sensors. It is tried only where the tracker is wrong this often.
_TRACKER_FAILS = 0.2


@dataclass(frozen=True)
class Choices:
    own_level: bool = True
    learned_indicators: bool = False
    bins: str | None = "auto"  # Or "fine", or None for linear-Gaussian nodes.
    calibrations: dict[str, Calibration] = field(default_factory=dict)  # By method.

    def options(self, given: Sequence[NetworkOptions]) -> list[NetworkOptions]:
        return [options if self.bins == "auto" else replace(options, bins=self.bins) for options in given]

    def in_words(self, of_engines: bool) -> str:
        level = ["each engine's own level" if self.own_level else "the fleet's level"] * of_engines
        nodes = {None: "linear-Gaussian nodes", "fine": "fine bins"}.get(self.bins, "bins")
        return ", ".join([*level, nodes, "learned indicators" if self.learned_indicators else "no learned indicators"])


def signatures_lead(indicators: Indicators) -> bool:
    """Whether some fault has too few engines for a network. Signatures know nothing of categories, though."""
    assert indicators.health
    signatures = indicators.health.signatures
    return bool((signatures.engines[signatures.length > 0] < ENOUGH_ENGINES).any()) and not indicators.roles.categories


class _Trial(NamedTuple):
    choices: Choices
    wrong: float  # The share of the TAN's answers.
    loss: np.ndarray  # Its Brier score on each labelled flight.


def choose(
    evidence: Evidence, labels: np.ndarray, belief: BeliefFilter | None, options: Sequence[NetworkOptions], seed: int
) -> Choices:
    """Start from the plainest settings, and leave them only for a gain of more than its standard error.

    `options` are those of each of the `NETWORKS`.
    """
    trials = _Trials(replace(evidence.fleet, labels=labels), belief, options, seed)
    if not trials.possible:
        return Choices()
    best = trials.best(evidence, Choices())
    if health := evidence.health:
        signatures = trials.of_signatures(evidence)
        calibrations = best.choices.calibrations | signatures.choices.calibrations
        best = best._replace(choices=replace(best.choices, calibrations=calibrations))
        rival = signatures if signatures_lead(evidence.indicators) else best
        if rival.wrong + health.faults.unknown[trials.rows].mean() > _TRACKER_FAILS:
            against_fleet = Indicators.fit(evidence.fleet, own_level=False).read(evidence.fleet)
            if trials.beats(other := trials.best(against_fleet, Choices(own_level=False)), rival):
                return other.choices
    return best.choices


class _Trials:
    """Cross-validation of the networks alone. The baseline and the signatures, which take far longer, stay fixed."""

    def __init__(self, fleet: Fleet, belief: BeliefFilter | None, options: Sequence[NetworkOptions], seed: int) -> None:
        self.fleet, self.belief, self.options = fleet, belief, options
        groups = np.unique(_groups(fleet), return_inverse=True)[1]
        shares = len(fleet) // _MOST_FLIGHTS + 1
        kept = assign_folds(fleet.labels, shares, groups, seed) == 0 if shares > 1 and groups.any() else True
        if len(np.unique(fleet.labels[kept])) < len(np.unique(fleet.labels)):
            kept = True
        self.sample = np.flatnonzero(np.broadcast_to(kept, len(fleet)))
        self.known = fleet.labels[self.sample] >= 0
        self.rows, self.lives = self.sample[self.known], Timeline(fleet.lives().run[self.sample])
        self.labels, self.groups = fleet.labels[self.rows], np.unique(groups[self.rows], return_inverse=True)[1]
        self.possible = self.groups.max(initial=0) + 1 >= _FOLDS and len(np.unique(self.labels)) > 1
        if self.possible:
            self.fold = np.zeros(len(self.sample), int)
            self.fold[self.known] = assign_folds(self.labels, _FOLDS, self.groups, seed)

    def best(self, evidence: Evidence, plain: Choices) -> _Trial:
        first, tan = self._tried(evidence, plain), self.options[0]
        rows = len(self.labels) / len(self.fleet.classes)
        if first.wrong < _GOOD_ENOUGH or rows < _ROWS_TO_CHOOSE or not self.fleet.roles.sensors:
            return first
        learned = replace(plain, learned_indicators=True)
        rivals = [learned]
        # An expert's say in the bins or edges stands. The tracker's drift is mostly exactly 0, which no Gaussian fits.
        if tan.bins == "auto" and tan.edge_score == "bic" and not tan.required and evidence.health is None:
            rivals += [replace(learned, bins=None), replace(plain, bins=None)]
            if rows >= _ROWS_FOR_FINE_BINS:
                rivals.append(replace(learned, bins="fine"))
        better = [trial for trial in (self._tried(evidence, choices) for choices in rivals) if self.beats(trial, first)]
        return min(better, key=lambda trial: trial.loss.sum(), default=first)

    def beats(self, one: _Trial, other: _Trial) -> bool:
        gain = np.bincount(self.groups, other.loss - one.loss)
        return bool(gain.mean() > gain.std(ddof=1) / np.sqrt(len(gain)))

    def of_signatures(self, evidence: Evidence) -> _Trial:
        assert evidence.health
        return self._judged(evidence, Choices(), {SIGNATURES: (1.0, evidence.health.faults.alone[self.rows])})

    def _tried(self, evidence: Evidence, choices: Choices) -> _Trial:
        fleet, labels = self.fleet, self.fleet.labels[self.sample]
        plain = {name: column[self.sample] for name, column in network_features(evidence).items()}
        logs = np.empty((len(NETWORKS), len(labels), len(fleet.classes)))
        for number in range(_FOLDS):
            held, training, columns = self.fold == number, (self.fold != number) & self.known, plain
            if choices.learned_indicators:
                learned = evidence.learned_from(self.sample[training], labels[training])
                columns = plain | learned.columns(evidence.ingredients.take(self.sample))
            fitted, judged = ({name: column[rows] for name, column in columns.items()} for rows in (training, held))
            networks = fit_networks(
                fitted, labels[training].astype(np.uint8), fleet.classes, choices.options(self.options)
            )
            for out, network in zip(logs, networks, strict=True):
                out[held] = log_likelihood(network, judged, held.sum()) + (0 if self.belief else log_prior(network))
        return self._judged(evidence, choices, dict(zip(NETWORKS, map(self._best_weighed, logs), strict=True)))

    def _best_weighed(self, logs: np.ndarray) -> tuple[float, np.ndarray]:
        """The weight of a flight that gives the best log score, and the labelled flights' probabilities with it."""
        if self.belief is None:
            return 1.0, normalised(logs[self.known])
        filtered = self.belief.filter(logs[:, None] * FLIGHT_WEIGHTS[:, None], self.lives)[self.known]
        best = np.log(filtered[np.arange(len(filtered)), :, self.labels] + _FORGIVEN).sum(axis=0).argmax()
        return float(FLIGHT_WEIGHTS[best]), filtered[:, best]

    def _judged(self, evidence: Evidence, choices: Choices, found: dict[str, tuple[float, np.ndarray]]) -> _Trial:
        """By the first method's probabilities."""
        has_nominal = self.fleet.roles.nominal is not None
        calibrations = {method: Calibration.fit(*own, self.labels, has_nominal) for method, own in found.items()}
        method = next(iter(found))
        stated = calibrations[method].applied(found[method][1])
        wrong = float(np.mean(stated.argmax(axis=1) != self.labels))
        if evidence.health:
            stated = stated * (1 - evidence.health.faults.unknown[self.rows, None])
        return _Trial(replace(choices, calibrations=calibrations), wrong, brier(stated, self.labels))


def _groups(fleet: Fleet) -> np.ndarray:
    """Flights: what is held out together. That is an engine; for a class with too few, a third of its flights."""
    engines = pd.Series(fleet.engine).groupby(fleet.labels).transform("nunique").to_numpy()
    cut = (engines < _FOLDS) & (fleet.labels >= 0) & fleet.tracked
    stretches = Timeline(np.cumsum(fleet.engines.first | (np.diff(fleet.labels, prepend=0) != 0)))
    piece = stretches.run * _FOLDS + stretches.position * _FOLDS // stretches.lengths[stretches.run]
    return np.where(cut, len(fleet.units) + piece, fleet.engine)
