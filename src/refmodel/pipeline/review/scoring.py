"""Scores of a reference model, from the very diagnosis that `diagnose` would give."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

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
_PER = {"named": 100, "false_alerts": 1000, "accuracy": 100, "fp": 100, "fn": 100, "ambiguity": 1}


def scores(counts: pd.DataFrame, less: pd.DataFrame | None = None) -> Scores:
    """From what `Scorer.counts` gives, or the change from another model's. A score of no flights is left out."""
    part = counts["part"] - (0 if less is None else less["part"])
    return Scores(**((part / counts["whole"] * pd.Series(_PER)).round(2) + 0.0).dropna().to_dict())


@dataclass
class Scorer:
    """Scores versions of a model on the same flights. A flight labelled `unknown` may have any fault."""

    fleet: Fleet
    baseline: Indicators | None
    own_baseline: bool  # If not, `diagnose` would have one only where the model needs it.
    options: DiagnoseOptions
    _first: tuple[ReferenceModel, Evidence] | None = field(default=None, init=False)

    def model(self, spec: ReferenceSpec, always_track: bool = False) -> tuple[ReferenceModel, Evidence]:
        """The health tracker is run again only for other signatures than those of the first model that needed it."""
        if not (self.baseline and (always_track or self.own_baseline or self.needs_baseline(spec))):
            return (model := ReferenceModel(spec)), model.evidence(self.fleet)
        if self._first and (model := self._first[0].with_spec(spec)).indicators is self._first[0].indicators:
            return model, self._first[1]
        model = ReferenceModel(spec, self.baseline)
        tracked = model, model.evidence(self.fleet)
        self._first = self._first or tracked
        return tracked

    def needs_baseline(self, spec: ReferenceSpec) -> bool:
        """For its signatures and drifts, or for a threshold on an indicator that the baseline has learned."""
        learned = self.baseline.learned.formulas if self.baseline and self.baseline.learned else {}
        watched = (monitor.when.indicator for monitor in spec.monitors.values() if monitor.when)
        return any(name in learned for name in watched) or bool(ReferenceModel(spec).needs_baseline(self.fleet))

    def diagnose(self, spec: ReferenceSpec, always_track: bool = False) -> tuple[Diagnosis, np.ndarray]:
        """With the flights that alert."""
        model, evidence = self.model(spec, always_track)
        diagnoser = diagnoser_of_reference(model, self.options, self.fleet.tracked)
        diagnosis = diagnoser.diagnose(evidence)
        return diagnosis, diagnosis.abnormal & ~(diagnosis.alarm <= diagnoser.alert_threshold(None))

    def counts(self, spec: ReferenceSpec) -> pd.DataFrame:
        """A row per score: its `part`, and the `whole` number of flights. They add up over folds."""
        with muted(DataNote):
            diagnosis, alerts = self.diagnose(spec)
        labels, verdict, present = self.fleet.labels, diagnosis.verdict, np.nan_to_num(diagnosis.probabilities[:, 1:])
        faulty, healthy = labels > 0, labels == 0
        named = (present > 0.5) & ~diagnosis.unknown[:, None]
        truth, complete = true_modes(self.fleet.classes, diagnosis.classes[1:])
        right = (named == truth[labels]).all(axis=1) & complete[labels]
        if UNKNOWN in self.fleet.classes:
            right = named.any(axis=1)
            # Health was judged by the sensors, which say nothing of a mode that only monitors find.
            healthy &= ~named[:, [not mode.signature for mode in spec.failure_modes.values()]].any(axis=1)
        leads = np.pad(truth, ((0, 0), (1, 1)))[labels, verdict] | (right & faulty) | (healthy & (verdict == 0))
        flights = {
            "named": right[faulty],
            "false_alerts": alerts[healthy],
            "accuracy": leads[faulty | healthy],
            "fp": ((verdict > 0) & ~diagnosis.unknown)[healthy],
            "fn": verdict[faulty] == 0,
            "ambiguity": present[faulty] >= _CONTENDER * present[faulty].max(axis=1, keepdims=True),
        }
        return pd.DataFrame({name: {"part": own.sum(), "whole": len(own)} for name, own in flights.items()}).T


def true_modes(classes: tuple[str, ...], modes: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Classes x modes: the modes that each label names. And classes: whether it names nothing else."""
    keys = [key(mode) for mode in modes]
    faults = [{key(name)} if key(name) in keys else {*map(key, single_faults(name))} for name in classes]
    return np.array([[mode in own for mode in keys] for own in faults]), np.array([own <= {*keys} for own in faults])
