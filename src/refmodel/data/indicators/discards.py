"""Telling the user which readings were not used."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from refmodel.data.indicators.indicators import Evidence
from refmodel.errors import note
from refmodel.names import listing


@dataclass(frozen=True)
class Discards:
    """Counts by column. They add up over the parts of a fleet, so that one note covers all."""

    set_aside: Counter[str] = field(default_factory=Counter)
    missing: Counter[str] = field(default_factory=Counter)
    outside: Counter[str] = field(default_factory=Counter)  # Conditions far from any seen in training.
    first: str = ""  # Where a reading was first set aside.

    @staticmethod
    def of(evidence: Evidence) -> "Discards":
        if evidence.residuals is None:
            return Discards()
        fleet, roles = evidence.fleet, evidence.indicators.roles
        inputs, readings = roles.sensors + roles.conditions, np.hstack([fleet.sensors, fleet.conditions])

        def counted(names: tuple[str, ...], cells: np.ndarray) -> Counter[str]:
            return +Counter(dict(zip(names, cells.sum(axis=0).tolist(), strict=True)))

        discarded = evidence.health.discarded if evidence.health else np.zeros(readings.shape, bool)
        first = ""
        if discarded.any():
            row, column = np.unravel_index(discarded.argmax(), discarded.shape)
            flight = f"engine {fleet.units[fleet.engine[row]]}, flight {fleet.shown(fleet.stamp[[row]])[0]}"
            first = f"{inputs[column]} {readings[row, column]:g} on {flight}"
        outside = counted(roles.conditions, evidence.residuals.outside)
        return Discards(counted(inputs, discarded), counted(inputs, np.isnan(readings)), outside, first)

    def __add__(self, other: "Discards") -> "Discards":
        sums = self.set_aside + other.set_aside, self.missing + other.missing, self.outside + other.outside
        return Discards(*sums, self.first or other.first)

    def note(self) -> None:
        if self.set_aside:
            note(f"Set aside as spikes, sentinels or stuck values: {_counts(self.set_aside)}, such as {self.first}.")
        if self.missing:
            note(f"Missing, and inferred from the rest or summed out: {_counts(self.missing)}.")
        if self.outside:
            far = listing(self.outside)
            note(f"Some flights have {far} far outside the training data, so their evidence is unknown.")


def _counts(by_column: Counter[str]) -> str:
    total = by_column.total()
    columns = listing((f"{name} {count:,}" for name, count in by_column.most_common()), 4)
    return f"{total:,} reading{'s' * (total > 1)} ({columns})"
