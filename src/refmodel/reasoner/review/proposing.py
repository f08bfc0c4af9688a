"""A review: propose changes on all flights, then see how each fares on engines that it was not fitted to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.indicators.indicators import Indicators
from refmodel.errors import InputError, note
from refmodel.models.network import Network
from refmodel.models.proposals import Proposal, Proposals, Scores
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.names import find, key, listing
from refmodel.progress import track
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.review import compounds, link_proposals, thresholds
from refmodel.reasoner.review.labelled_flights import LabelledFlights, outcomes, posterior


@dataclass(frozen=True)
class Review:
    spec: ReferenceSpec
    proposals: Proposals
    folds: list[tuple[Scores, Scores]]  # Before and after all proposals.
    network: Network
    labelled: LabelledFlights
    indicators: Indicators | None  # A baseline that the model lacks and the proposals need.


def propose(spec: ReferenceSpec, labelled: LabelledFlights) -> list[Proposal]:
    def wanted(found: Iterable[Proposal]) -> list[Proposal]:
        return [proposal for proposal in found if proposal.id not in spec.rejected]

    found = wanted(thresholds.threshold_proposals(spec, labelled))
    found = wanted(link_proposals.propose_links(spec, labelled, {p.change.monitor for p in found})) + found
    found += compounds.compound_monitors(spec, labelled, [p.change for p in found])
    return found + list(thresholds.new_monitors(spec, labelled, [p.change for p in found]))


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
    model: ReferenceModel, fleet: Fleet, folds: int = 10, seed: int = 0, decided: Sequence[Proposal] = ()
) -> Review:
    """Proposals in `decided` that were rejected stay so, and accepted ones that come up unchanged stay accepted."""
    refused = [proposal for proposal in decided if proposal.decision == "reject"]
    spec = model.spec.model_copy(update={"rejected": model.spec.rejected + [proposal.id for proposal in refused]})
    accepted = [p.change for p in decided if p.decision == "accept"]
    fleet = in_model_classes(model, fleet)
    fold = assign_folds(fleet.labels, folds, fleet.engine, seed)
    labelled, indicators = _labelled_flights(model, fleet, np.ones(len(fleet), bool))
    found = propose(spec, labelled)
    repeated: Counter[str] = Counter()
    effects: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(4))
    table, ids = [], {proposal.id for proposal in found}
    for number in track(np.unique(fold).tolist(), "Reviewing fold by fold"):
        own = _labelled_flights(model, fleet, fold != number)[0] if indicators else labelled
        held = fold[fleet.labels >= 0] == number
        again, test = propose(spec, own.take(~held)), own.take(held)
        before = outcomes(posterior(spec, [], test), test.labels)
        table.append((before, outcomes(posterior(spec, [p.change for p in again], test), test.labels), test.labels))
        for proposal in (proposal for proposal in again if proposal.id in ids):
            repeated[proposal.id] += 1
            effects[proposal.id] += outcomes(posterior(spec, [proposal.change], test), test.labels) - before
    judged = [
        p.model_copy(
            update={
                "stability": round(repeated[p.id] / len(table), 2),
                "effect": _scores(effects[p.id], labelled.labels),
            }
        )
        for p in found
    ]
    judged = [p.model_copy(update={"decision": "accept"}) if p.change in accepted else p for p in judged] + refused
    now, then = (_scores(np.sum([row[side] for row in table], axis=0), labelled.labels) for side in (0, 1))
    proposals = Proposals(model=spec.fingerprint(), data=data_title(fleet), before=now, after=then, proposals=judged)
    watched = [p.change.when.indicator for p in found if p.change.when]
    derived = model.needs_baseline(fleet) or any(not find(name, fleet.columns()) for name in watched)
    network = compounds.monitor_tan(spec, labelled, [name for name in watched if name in labelled.readings])
    by_fold = [(_scores(b, labels), _scores(a, labels)) for b, a, labels in table if len(labels)]
    return Review(spec, proposals, by_fold, network, labelled, indicators if derived else None)


def in_model_classes(model: ReferenceModel, fleet: Fleet) -> Fleet:
    """The fleet with its labels coded as nominal, then the model's modes."""
    if fleet.roles.nominal is None or not fleet.classes:
        raise InputError("flights need labels, one of them healthy. See --label and --nominal.", fleet.source)
    foreign = [name for name in fleet.classes[1:] if not find(name, model.links.modes)]
    if len(foreign) == len(fleet.classes) - 1:
        raise InputError(f"no label is one of the model's modes, {listing(model.links.modes)}.", fleet.source)
    if foreign:
        note(f"The reference model has no mode {listing(foreign)}; those flights are left out of its scores.")
    return replace(fleet, classes=(NOMINAL, *fleet.classes[1:])).with_classes((NOMINAL, *model.links.modes))


def data_title(fleet: Fleet) -> str:
    marks = [word for word, true in (("simulated", fleet.simulated), ("model-labelled", fleet.model_labelled)) if true]
    return ", ".join([Path(fleet.source).name, f"{len(fleet):,} flights", *marks])


def _labelled_flights(
    model: ReferenceModel, fleet: Fleet, training: np.ndarray
) -> tuple[LabelledFlights, Indicators | None]:
    """The labelled flights, and the baseline fitted to `training` if the model brings none."""
    indicators = None
    if model.indicators is None and fleet.roles.sensors:
        indicators = Indicators.fit(fleet.take(training).with_features(fleet.roles.sensors))
        indicators = indicators if indicators.baseline else None
    own = ReferenceModel(model.spec, indicators) if indicators else model
    skipped = set(map(key, (*fleet.roles.conditions, *model.state_columns)))
    readings = {n: c for n, c in own.columns(fleet).items() if isinstance(c, np.ndarray) and key(n) not in skipped}
    reports = dict(zip(model.links.monitors, np.ascontiguousarray(own.states(fleet).T), strict=True))
    return LabelledFlights(fleet.labels.astype(int), fleet.engine, reports, readings).take(
        fleet.labels >= 0
    ), indicators


def _scores(sums: np.ndarray, labels: np.ndarray) -> Scores:
    faulty = int(np.count_nonzero(labels))
    values = sums / np.maximum([len(labels), len(labels) - faulty, faulty, faulty], 1) * [100, 100, 100, 1]
    return Scores(**dict(zip(Scores.model_fields, (values.round(2) + 0.0).tolist(), strict=True)))
