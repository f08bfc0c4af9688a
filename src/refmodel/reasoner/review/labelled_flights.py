"""Labelled flights as a review sees them, and a quick reading by which to search for proposals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from refmodel.models.proposals import Change
from refmodel.models.reference import Monitor, ReferenceSpec
from refmodel.names import key
from refmodel.reasoner.reference.links import SILENT, Links
from refmodel.reasoner.reference.reports import past
from refmodel.reasoner.reference.single_fault import single_fault
from refmodel.reasoner.review.edits import revised_monitors


@dataclass(frozen=True)
class LabelledFlights:
    labels: np.ndarray  # 0 is nominal; modes count from 1.
    engine: np.ndarray
    reports: Mapping[str, np.ndarray]  # Each of the expert's monitors.
    readings: Mapping[str, np.ndarray]  # Numeric columns and derived indicators.
    formulas: Mapping[str, str]  # What each learned indicator among them is made of.

    def take(self, rows: np.ndarray) -> "LabelledFlights":
        reports, readings = ({name: c[rows] for name, c in part.items()} for part in (self.reports, self.readings))
        return LabelledFlights(self.labels[rows], self.engine[rows], reports, readings, self.formulas)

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


def posterior(spec: ReferenceSpec, changes: Iterable[Change], labelled: LabelledFlights) -> np.ndarray:
    """Flights x (nominal, modes): the naive Bayes reading after some changes. Impossible evidence gives all zeros."""
    monitors = revised_monitors(spec, changes)
    links = Links(spec.failure_modes, monitors)
    return np.nan_to_num(single_fault(links, links.effective(labelled.states(spec, monitors))))


def log_score(probabilities: np.ndarray, labelled: LabelledFlights) -> np.ndarray:
    """The log-probability given to each flight's true class, floored so that no single flight decides."""
    return np.log(probabilities[np.arange(len(labelled.labels)), labelled.labels] + 1e-4)
