"""What a fleet shows of a reference model: its reports by class, its engines' drifts, and how often faults begin."""

from dataclasses import replace

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Evidence
from refmodel.models.diagnosis import UNKNOWN, Diagnosis
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.names import key
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.review.scoring import Scorer, true_modes
from refmodel.reasoner.monitoring.combinations import named_faults
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.review.labelled_flights import LabelledFlights
from refmodel.reasoner.review.mode_proposals import Drifts, Onsets
from refmodel.reasoner.review.proposing import Observed


def observe(spec: ReferenceSpec, scorer: Scorer) -> Observed:
    """Where a fault is labelled `unknown`, the model's own diagnosis stands in for the label."""
    fleet, (model, evidence) = scorer.fleet, scorer.model(spec, always_track=True)
    has_labels, modes = UNKNOWN not in fleet.classes, model.links.modes
    present, drifts = true_modes(fleet.classes, modes)[0][fleet.labels] & (fleet.labels > 0)[:, None], None
    if evidence.health and not scorer.options.each_alone:
        diagnosis, _ = scorer.diagnose(spec, always_track=True)
        drifts = _drifts(fleet, evidence, diagnosis)
        if not has_labels:
            present = _as_last_diagnosed(fleet, diagnosis)
    followed = fleet.tracked and fleet.faults_last() and not scorer.options.each_alone
    return Observed(
        units=np.array(fleet.units, object),
        flights=fleet.engines.lengths,
        labelled=_labelled_flights(model, evidence, fleet, scorer.options) if has_labels else None,
        superseded=set() if scorer.options.each_alone else set(model.superseded),
        indicators=model.indicators,
        drifts=drifts,
        onsets=_onsets(fleet, present) if followed else None,
    )


def _labelled_flights(
    model: ReferenceModel, evidence: Evidence, fleet: Fleet, options: DiagnoseOptions
) -> LabelledFlights:
    """Those with at most one fault, which the model knows."""
    labels = replace(fleet, classes=(NOMINAL, *fleet.classes[1:])).with_classes((NOMINAL, *model.links.modes)).labels
    skipped = set(map(key, (*fleet.roles.conditions, *model.state_columns)))
    columns = evidence.derived() | fleet.columns()
    readings = {name: own for name, own in columns.items() if isinstance(own, np.ndarray) and key(name) not in skipped}
    states = model.states(evidence, signatures=fleet.tracked and not options.each_alone).states
    reports = dict(zip(model.links.monitors, np.ascontiguousarray(states.T), strict=True))
    formulas = evidence.indicators.learned.formulas if evidence.indicators.learned else {}
    return LabelledFlights(labels.astype(int), fleet.engine, reports, readings, formulas).take(labels >= 0)


def _drifts(fleet: Fleet, evidence: Evidence, diagnosis: Diagnosis) -> Drifts:
    assert evidence.health
    lives = fleet.lives()
    lasting = evidence.health.lastingly_plain(lives)
    last = np.maximum.reduceat(np.where(lasting, np.arange(len(fleet)), -1), lives.starts)
    rows = last[last >= 0]
    diagnosed = named_faults(diagnosis.classes[1:], diagnosis.probabilities[rows, 1:] * ~diagnosis.unknown[rows, None])
    given = np.where(fleet.labels[rows] > 0, np.array(fleet.classes, object)[fleet.labels[rows]], UNKNOWN)
    faults = [own or UNKNOWN if label == UNKNOWN else label for label, own in zip(given, diagnosed, strict=True)]
    return Drifts(
        np.array(fleet.units, object)[fleet.engine[rows]], evidence.health.fault_drift[rows], np.array(faults, object)
    )


def _as_last_diagnosed(fleet: Fleet, diagnosis: Diagnosis) -> np.ndarray:
    """Flights x modes. A name that did not last to the end of its life was a passing guess."""
    lives, named = fleet.lives(), (diagnosis.probabilities[:, 1:] > 0.5) & ~diagnosis.unknown[:, None]
    return named & named[lives.ends][lives.run]


def _onsets(fleet: Fleet, present: np.ndarray) -> Onsets:
    """A mode begins at most once in a life, and not on its first flight."""
    lives = fleet.lives()
    seen = lives.total("present", present)
    began, exposed = (seen == 1) & present & ~lives.first[:, None], seen == 0
    return Onsets(*(np.add.reduceat(flights, fleet.engines.starts, dtype=int) for flights in (began, exposed)))
