"""Every change that some flights support."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.indicators import Indicators
from refmodel.models.proposals import Change, Proposal
from refmodel.models.reference import ReferenceSpec
from refmodel.reasoner.review import compounds, link_proposals, mode_proposals, thresholds
from refmodel.reasoner.review.edits import in_full
from refmodel.reasoner.review.labelled_flights import LabelledFlights
from refmodel.reasoner.review.mode_proposals import Drifts, Onsets


@dataclass(frozen=True)
class Observed:
    """What a review has seen of a fleet. Each part is None where the fleet cannot give it."""

    units: np.ndarray  # Engines: their names.
    flights: np.ndarray  # Engines: how many each has.
    labelled: LabelledFlights | None
    superseded: set[str]  # Monitors that signatures speak for.
    indicators: Indicators | None
    drifts: Drifts | None
    onsets: Onsets | None


def propose(spec: ReferenceSpec, observed: Observed, engines: np.ndarray) -> list[Proposal]:
    """From the engines in a mask. Nothing that the expert has rejected comes back."""
    found: list[Proposal] = []
    if observed.drifts and observed.indicators:
        drifts = observed.drifts.take(np.isin(observed.drifts.unit, observed.units[engines]))
        found += mode_proposals.new_modes(spec, drifts, int(observed.flights[engines].sum()), observed.indicators)
        found += mode_proposals.signature_proposals(spec, drifts, observed.indicators)
    if labelled := observed.labelled:
        found += _on_monitors(spec, labelled.take(engines[labelled.engine]), observed.superseded)
    if onsets := observed.onsets:
        found += mode_proposals.rate_proposals(spec, onsets, engines)
    return [proposal.model_copy(update={"says": in_full(spec, proposal)}) for proposal in _wanted(spec, found)]


def _on_monitors(spec: ReferenceSpec, labelled: LabelledFlights, superseded: set[str]) -> list[Proposal]:
    def made() -> list[Change]:
        return [proposal.change for proposal in found if isinstance(proposal.change, Change)]

    found = _wanted(spec, thresholds.threshold_proposals(spec, labelled, superseded))
    if spec.monitors:
        settled = superseded | {change.monitor for change in made()}
        found = _wanted(spec, link_proposals.propose_links(spec, labelled, settled)) + found
        found += compounds.compound_monitors(spec, labelled, made())
    # Where signatures read the sensors, a sensor's say belongs in them and not in a threshold.
    return found + ([] if spec.signatures else list(thresholds.new_monitors(spec, labelled, made())))


def _wanted(spec: ReferenceSpec, found: Iterable[Proposal]) -> list[Proposal]:
    return [proposal for proposal in found if proposal.id not in spec.rejected]
