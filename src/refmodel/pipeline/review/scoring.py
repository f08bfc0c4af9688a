"""Scores of a reference model, from the very diagnosis that `diagnose` would give."""

from dataclasses import dataclass, field

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Evidence, Indicators
from refmodel.errors import DataNote, muted
from refmodel.models.diagnosis import UNKNOWN, Diagnosis
from refmodel.models.proposals import Scores
from refmodel.models.reference import ReferenceSpec
from refmodel.names import key, single_faults
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.fleet_model import diagnoser_of_reference
from refmodel.reasoner.reference.reference_model import ReferenceModel

_CONTENDER = 0.1  # Of the leading mode's probability.


@dataclass(frozen=True)
class Counts:
    """Of flights, in the order of `Scores`; and how many each is out of."""

    part: np.ndarray
    whole: np.ndarray

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.part + other.part, self.whole + other.whole)

    def __sub__(self, other: "Counts") -> "Counts":
        """The change from another model's counts on the same flights."""
        return Counts(self.part - other.part, self.whole)

    def scores(self) -> Scores:
        values = self.part / np.maximum(self.whole, 1) * [100, 1000, 100, 100, 100, 1]
        return Scores(**dict(zip(Scores.model_fields, (values.round(2) + 0.0).tolist(), strict=True)))


@dataclass
class Scorer:
    """Scores versions of a model on the same flights. A flight labelled `unknown` may have any fault."""

    fleet: Fleet
    baseline: Indicators | None
    own_baseline: bool  # If not, `diagnose` would have one only where the model needs it.
    options: DiagnoseOptions
    _tracked: dict[str, Evidence] = field(default_factory=dict)

    def model(self, spec: ReferenceSpec, always_track: bool = False) -> tuple[ReferenceModel, Evidence]:
        """The health tracker is run again only for other signatures."""
        wanted = always_track or self.own_baseline or ReferenceModel(spec).needs_baseline(self.fleet)
        model = ReferenceModel(spec, self.baseline if wanted else None)
        name = repr((bool(wanted), [(name, mode) for name, mode in spec.failure_modes.items() if mode.signature]))
        evidence = self._tracked.get(name) or model.evidence(self.fleet)
        if len(self._tracked) < 2:  # The expert's own version comes first, and most others share its signatures.
            self._tracked[name] = evidence
        model.indicators = model.indicators and evidence.indicators
        return model, evidence

    def diagnose(self, spec: ReferenceSpec, always_track: bool = False) -> tuple[Diagnosis, np.ndarray]:
        """With the flights that alert."""
        model, evidence = self.model(spec, always_track)
        diagnoser = diagnoser_of_reference(model, self.options, self.fleet.tracked)
        diagnosis = diagnoser.diagnose(evidence)
        return diagnosis, diagnosis.abnormal & ~(diagnosis.alarm <= diagnoser.alert_threshold(None))

    def counts(self, spec: ReferenceSpec) -> Counts:
        with muted(DataNote):
            diagnosis, alerts = self.diagnose(spec)
        labels, verdict, present = self.fleet.labels, diagnosis.verdict, np.nan_to_num(diagnosis.probabilities[:, 1:])
        faulty, healthy = labels > 0, labels == 0
        named = (present > 0.5) & ~diagnosis.unknown[:, None]
        truth, complete = true_modes(self.fleet.classes, diagnosis.classes[1:])
        anything = np.array([name == UNKNOWN for name in self.fleet.classes])
        right = np.where(anything[labels], named.any(axis=1), (named == truth[labels]).all(axis=1) & complete[labels])
        leads = np.pad(truth, ((0, 0), (1, 1)))[labels, verdict] | (right & faulty) | (healthy & (verdict == 0))
        contending = present[faulty] >= _CONTENDER * present[faulty].max(axis=1, keepdims=True)
        called_faulty = (verdict > 0) & ~diagnosis.unknown
        flights = [right[faulty], alerts[healthy], leads[labels >= 0], called_faulty[healthy], verdict[faulty] == 0]
        parts = [*flights, contending]
        return Counts(np.array([part.sum() for part in parts]), np.array([len(part) for part in parts]))


def true_modes(classes: tuple[str, ...], modes: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Classes x modes: the modes that each label names. And classes: whether it names nothing else."""
    keys = [key(mode) for mode in modes]
    faults = [{key(name)} if key(name) in keys else {*map(key, single_faults(name))} for name in classes]
    return np.array([[mode in own for mode in keys] for own in faults]), np.array([own <= {*keys} for own in faults])
