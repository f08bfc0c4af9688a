"""How often each monitor indicts in each class, and how far those counts can be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from refmodel.models.proposals import Count
from refmodel.reasoner.reference.links import INDICTS, SILENT
from refmodel.reasoner.review.labelled_flights import LabelledFlights


@dataclass(frozen=True)
class Rates:
    """Classes x monitors. One engine's flights resemble each other, so they count for less than their number."""

    indicted: np.ndarray
    flights: np.ndarray
    effective: np.ndarray  # The effective number of independent flights.

    @staticmethod
    def of(states: np.ndarray, labelled: LabelledFlights, classes: int) -> "Rates":
        cell, member = np.unique(labelled.engine * classes + labelled.labels, return_inverse=True)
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
        effective = self.effective[label, monitor]
        hits = self.rate[label, monitor] * effective
        low, high = betaincinv(hits + 0.5, effective - hits + 0.5, [0.025, 0.975]).round(4).tolist()
        return Count(
            indicted=int(self.indicted[label, monitor]),
            flights=int(self.flights[label, monitor]),
            low=low,
            high=high,
        )


def _summing(group: np.ndarray, groups: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group)))), (groups, len(group)))
