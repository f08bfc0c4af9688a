"""A review: propose changes on all flights, measure each, and see how proposing fares on engines held out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.indicators.learned import INDEX, SCATTER
from refmodel.errors import InputError, note
from refmodel.models.alerts import Alerts
from refmodel.models.diagnosis import UNKNOWN
from refmodel.models.network import Network
from refmodel.models.proposals import Change, Proposal, Proposals, Scores
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.names import listing
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.labelling.labels import has_no_faults
from refmodel.pipeline.labelling.mislabelled import believable_labels
from refmodel.pipeline.labelling.mostly_healthy import with_healthy_labels
from refmodel.pipeline.labelling.onsets import from_findings
from refmodel.pipeline.review.observing import observe
from refmodel.pipeline.review.scoring import Scorer, scores, true_modes
from refmodel.progress import track
from refmodel.reasoner.reference.links import SILENT
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.review import compounds
from refmodel.reasoner.review.edits import revised
from refmodel.reasoner.review.labelled_flights import LabelledFlights
from refmodel.reasoner.review.proposing import propose


@dataclass(frozen=True)
class Review:
    spec: ReferenceSpec
    proposals: Proposals
    folds: list[tuple[Scores, Scores]]  # Before and after all proposals.
    network: Network | None  # Over the monitors, if some report and flights have labels.
    labelled: LabelledFlights | None
    indicators: Indicators | None  # A baseline that the model lacks and the proposals need.
    unlabelled: bool


def earlier_decisions(path: Path, spec: ReferenceSpec) -> list[Proposal]:
    """What the expert has already decided in a file that a new review is about to replace."""
    if not path.exists():
        return []
    earlier = yaml_file.parse(yaml_file.read_text(path), Proposals, path)
    kept = ("accept", "reject") if earlier.model == spec.fingerprint() else ("reject",)
    return [
        proposal for proposal in earlier.proposals if proposal.decision in kept and proposal.id not in spec.rejected
    ]


def review(
    model: ReferenceModel,
    fleet: Fleet,
    folds: int = 10,
    seed: int = 0,
    decided: Sequence[Proposal] = (),
    options: DiagnoseOptions | None = None,
) -> Review:
    """Proposals in `decided` that were rejected stay so, and accepted ones that come up unchanged stay accepted."""
    refused = [proposal for proposal in decided if proposal.decision == "reject"]
    accepted = [proposal.change for proposal in decided if proposal.decision == "accept"]
    rejected = model.spec.rejected + [proposal.id for proposal in refused]
    spec = model.spec.model_copy(update={"rejected": rejected})
    fleet, options = _with_labels(model, fleet), options or DiagnoseOptions()

    scorer = Scorer(fleet, model.baseline or _baseline(fleet, not spec.signatures), bool(model.baseline), options)
    observed, health = observe(spec, scorer), scorer.model(spec, always_track=True)[1].health
    found = propose(spec, observed, np.ones(len(fleet.units), bool))

    def baseline_from(flights: np.ndarray, fitted: Indicators | None) -> Indicators | None:
        """With the alert thresholds that `diagnose` would learn from these flights."""
        if model.baseline or not (fitted and health):
            return model.baseline or fitted
        healthy = flights & (believable_labels(fleet, scorer.model(spec, always_track=True)[1]) == 0)
        return replace(fitted, alerts=Alerts.fit(health.faults.distance[healthy], in_deviations=True))

    whole = replace(scorer, baseline=baseline_from(np.ones(len(fleet), bool), scorer.baseline))

    repeated: Counter[str] = Counter()
    by_fold: list[tuple[pd.DataFrame, pd.DataFrame]] = []
    fold = assign_folds(fleet.labels, folds, fleet.engine, seed)
    for number in track(np.unique(fold).tolist(), "Reviewing fold by fold"):
        again = propose(spec, observed, fold[fleet.engines.starts] != number)
        repeated.update(proposal.id for proposal in again)
        baseline = baseline_from(
            fold != number, model.baseline or _baseline(fleet.take(fold != number), any(map(_is_on_learned, again)))
        )
        held_out = replace(scorer, fleet=fleet.take(fold == number), baseline=baseline)
        by_fold.append((held_out.counts(spec), held_out.counts(revised(spec, again if found else []))))

    as_it_is, judged = whole.counts(spec), []
    for proposal in track(found, "Measuring each proposal"):
        measured = {
            "stability": round(repeated[proposal.id] / len(by_fold), 2),
            "effect": scores(whole.counts(revised(spec, [proposal])), less=as_it_is),
            "decision": "accept" if proposal.change in accepted else "open",
        }
        judged.append(proposal.model_copy(update=measured))
    before, after = (scores(reduce(add, side)) for side in zip(*by_fold, strict=True))
    needed = not model.baseline and found and scorer.needs_baseline(revised(spec, found))
    return Review(
        spec,
        Proposals(model=spec.fingerprint(), data=_title(fleet), before=before, after=after, proposals=judged + refused),
        [(scores(now), scores(then)) for now, then in by_fold],
        _network(spec, found, observed.labelled),
        observed.labelled,
        whole.baseline if needed else None,
        UNKNOWN in fleet.classes,
    )


def _with_labels(model: ReferenceModel, fleet: Fleet) -> Fleet:
    """In a fleet without labelled faults, a flight on which an engine has plainly drifted is labelled `unknown`."""
    fleet = from_findings(fleet)
    if has_no_faults(fleet):
        if not (fleet.tracked and fleet.roles.sensors):
            raise InputError("a review needs labelled faults, or engines with sensors. See --label.", fleet.source)
        fleet = with_healthy_labels(fleet, model if model.baseline or model.needs_baseline(fleet) else None)
        note("No fault is labelled. Flights count as faulty from the onset of a plain drift, and any name as right.")
        return replace(
            fleet, labels=(fleet.labels < 0).astype(np.int16), classes=(fleet.classes[0], UNKNOWN), model_labelled=True
        )
    if fleet.roles.nominal is None:
        raise InputError("one of the labels must be the healthy one. See --nominal.", fleet.source)
    truth, complete = true_modes(fleet.faults, model.links.modes)
    if not truth.any():
        raise InputError(f"no label is one of the model's modes, {listing(model.links.modes)}.", fleet.source)
    if not complete.all():
        note(f"The reference model cannot name {listing(np.array(fleet.faults)[~complete])}.")
    return fleet


def _baseline(fleet: Fleet, learn_indicators: bool = False) -> Indicators | None:
    if not fleet.roles.sensors:
        return None
    known = tuple(name for name in fleet.classes if name != UNKNOWN)
    fleet = fleet.with_features(fleet.roles.sensors).with_classes(known)
    indicators = Indicators.fit(fleet)
    if learn_indicators and len(known) > 1:
        indicators = indicators.read(fleet).with_learned(fleet.labels).indicators
    return indicators if indicators.baseline or indicators.learned else None


def _is_on_learned(proposal: Proposal) -> bool:
    change = proposal.change
    return bool(isinstance(change, Change) and change.when and change.when.indicator.endswith((INDEX, SCATTER)))


def _network(spec: ReferenceSpec, found: list[Proposal], labelled: LabelledFlights | None) -> Network | None:
    if labelled is None:
        return None
    thresholds = [proposal.change.when for proposal in found if isinstance(proposal.change, Change)]
    watched = [when.indicator for when in thresholds if when and when.indicator in labelled.readings]
    reporting = any((states != SILENT).any() for states in labelled.reports.values())
    return compounds.monitor_tan(spec, labelled, watched) if reporting or watched else None


def _title(fleet: Fleet) -> str:
    marks = [word for word, true in (("simulated", fleet.simulated), ("model-labelled", fleet.model_labelled)) if true]
    return ", ".join([Path(fleet.source).name, f"{len(fleet):,} flights", *marks])
