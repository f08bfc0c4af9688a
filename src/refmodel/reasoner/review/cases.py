"""Labelled flights as a review sees them, and how well a model does on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from refmodel.models.proposals import Change, Count
from refmodel.models.reference import Monitor, ReferenceSpec
from refmodel.names import key
from refmodel.reasoner.reference.links import INDICTS, SILENT, Links
from refmodel.reasoner.reference.reports import past
from refmodel.reasoner.reference.single_fault import single_fault

_CONTENDER = 0.1  # Of the leading mode's probability.


@dataclass(frozen=True)
class Cases:
    labels: np.ndarray  # 0 is nominal; modes count from 1.
    engine: np.ndarray
    reports: Mapping[str, np.ndarray]  # Each of the expert's monitors.
    readings: Mapping[str, np.ndarray]  # Numeric columns and derived indicators.

    def take(self, rows: np.ndarray) -> "Cases":
        reports, readings = ({name: c[rows] for name, c in part.items()} for part in (self.reports, self.readings))
        return Cases(self.labels[rows], self.engine[rows], reports, readings)

    def reading(self, indicator: str) -> np.ndarray | None:
        return next((column for name, column in self.readings.items() if key(name) == key(indicator)), None)

    def states(self, original: ReferenceSpec, monitors: Mapping[str, Monitor]) -> np.ndarray:
        """Flights x monitors, with thresholds that differ from the original's applied afresh."""
        states = np.full((len(monitors), len(self.labels)), SILENT, np.int8)
        for at, (name, monitor) in enumerate(monitors.items()):
            if name in self.reports and monitor.when == original.monitors[name].when:
                states[at] = self.reports[name]
            elif monitor.when and (values := self.reading(monitor.when.indicator)) is not None:
                states[at] = past(monitor.when, values)
        return states.T


def revised(spec: ReferenceSpec, changes: Iterable[Change]) -> dict[str, Monitor]:
    monitors = dict(spec.monitors)
    for change in changes:
        monitors[change.monitor] = Monitor.model_validate(change.made_to(monitors.get(change.monitor)))
    return monitors


def posterior(spec: ReferenceSpec, changes: Iterable[Change], cases: Cases) -> np.ndarray:
    """The naive Bayes reading after some changes. Impossible evidence gives all zeros."""
    monitors = revised(spec, changes)
    links = Links(spec.failure_modes, monitors)
    return np.nan_to_num(single_fault(links, links.effective(cases.states(spec, monitors))))


def outcomes(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Sums over flights, in the order of `Scores`: right, false positive, false negative, contending modes."""
    verdict = np.where(probabilities.any(axis=1), probabilities.argmax(axis=1), -1)
    faulty = labels > 0
    modes = probabilities[faulty, 1:]
    contending = np.sum(modes >= _CONTENDER * modes.max(axis=1, keepdims=True))
    return np.array([np.sum(verdict == labels), np.sum(verdict[~faulty] > 0), np.sum(verdict[faulty] == 0), contending])


@dataclass(frozen=True)
class Rates:
    """Classes x monitors. One engine's flights resemble each other, so they count for less than their number."""

    indicted: np.ndarray
    flights: np.ndarray
    worth: np.ndarray  # The effective number of independent flights.

    @staticmethod
    def of(states: np.ndarray, cases: Cases, classes: int) -> "Rates":
        cell, member = np.unique(cases.engine * classes + cases.labels, return_inverse=True)
        by_engine = _summing(member, len(cell))
        by_class = _summing(cell % classes, classes)
        hits, known = (by_engine @ mask.astype(np.float32) for mask in (states == INDICTS, states != SILENT))
        indicted = (by_class @ hits).astype(float)
        flights = (by_class @ known).astype(float)
        rate = indicted / np.maximum(flights, 1)
        scatter = by_class @ (hits - rate[cell % classes] * known) ** 2
        engines = np.bincount(cell % classes, minlength=classes)[:, None]
        # With a single engine nothing shows how alike its flights are, so they count as one.
        scatter = np.where(engines > 1, scatter * engines / np.maximum(engines - 1, 1), flights**2 * rate * (1 - rate))
        design_effect = scatter / np.maximum(flights * rate * (1 - rate), 1e-9)
        return Rates(indicted, flights, flights / np.maximum(design_effect, 1))

    @property
    def rate(self) -> np.ndarray:
        return self.indicted / np.maximum(self.flights, 1)

    def count(self, label: int, monitor: int) -> Count:
        worth = self.worth[label, monitor]
        hits = self.rate[label, monitor] * worth
        low, high = betaincinv(hits + 0.5, worth - hits + 0.5, [0.025, 0.975]).round(4).tolist()
        return Count(
            indicted=int(self.indicted[label, monitor]),
            flights=int(self.flights[label, monitor]),
            low=low,
            high=high,
        )


def _summing(group: np.ndarray, groups: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group)))), (groups, len(group)))
