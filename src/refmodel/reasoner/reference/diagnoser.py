"""A reference model that follows each engine: its monitors' reports and its signatures, in one belief."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refmodel.data.indicators.health import Health
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.timeline import Memory, Timeline
from refmodel.models.alerts import Alerts
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.reference import NOMINAL
from refmodel.reasoner.monitoring import wording as sensor_wording
from refmodel.reasoner.monitoring.verdicts import answer_since, progress, sensors_are_blind, verdicts
from refmodel.reasoner.reference import wording
from refmodel.reasoner.reference.fusion import fuse
from refmodel.reasoner.reference.links import INDICTS, SILENT
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.reference.report_filter import Filtered, ReportFilter, Tracked
from refmodel.reasoner.reference.reports import Reports


@dataclass(frozen=True)
class _Belief:
    probabilities: np.ndarray  # Flights x (nominal, modes).
    unknown: np.ndarray  # Flights: that the trouble is none of the modes.
    by_reports: np.ndarray  # Flights: that there is a cause which has no signature.


@dataclass(frozen=True)
class ReferenceDiagnoser:
    model: ReferenceModel
    method: str = "noisy-or"
    strict: bool = False
    healthy_label: str = NOMINAL

    @cached_property
    def _filter(self) -> ReportFilter:
        return ReportFilter(self.model.links, self.method, self.strict)

    @property
    def alerts(self) -> Alerts:
        return (self.model.baseline and self.model.baseline.alerts) or Alerts.gaussian()

    def alert_threshold(self, budget: float | None) -> float:
        return self.alerts.threshold(budget)

    def diagnose(self, evidence: Evidence, memory: Memory | None = None) -> Diagnosis:
        evidence, links = self.model.evidence(evidence, memory), self.model.links
        fleet, health, classes = evidence.flights, evidence.health, (NOMINAL, *links.modes)
        engines, lives = Timeline(fleet.engine, None, memory, "reports"), fleet.lives(memory)
        reports = Reports.of(links, self.model.states(evidence), engines)
        tracked = self._tracked(health, len(fleet))
        filtered = self._filter.follow(reports, fleet.stamp, fleet.maintenance(engines), engines, tracked)
        belief = self._belief(filtered, tracked, health)
        probabilities = belief.probabilities

        leading, likeliest = probabilities.round(12).argmax(axis=1), probabilities.max(axis=1)
        unexplained = (belief.unknown > likeliest) & (probabilities[:, 1:].max(axis=1, initial=0) <= 0.5)
        limits = self.model.spec.limits
        watched, passed = evidence.watched(limits)
        unexplained |= passed.any(axis=1) & (leading == 0)
        blind = (reports.states == SILENT).all(axis=1) & np.isnan(watched).all(axis=1)
        if len(tracked.modes):
            blind &= sensors_are_blind(evidence)
        verdict = verdicts(leading, unexplained, blind, len(classes), engines)
        # The sensors speak for a mode with a signature, and for whatever else has moved them.
        drifted = health.changed > 0.5 if health else np.zeros(len(fleet), bool)
        by_sensors = drifted & (np.isin(leading - 1, tracked.modes) | unexplained)
        recent = wording.recent_indictments(reports.states, lives)

        def in_words(rows: np.ndarray) -> list[str]:
            past = sensor_wording.marked_names(passed[rows], [f"past its limit: {limit}" for limit in limits])
            return sensor_wording.joined(past, reasons(rows))

        def reasons(rows: np.ndarray) -> list[str]:
            indicting = (reports.states[rows] == INDICTS) | filtered.suspect[rows]
            texts = wording.reports_in_words(links, indicting, probabilities[rows], verdict[rows], recent[rows])
            if health is None:
                return np.where(blind[rows] & (verdict[rows] == len(classes)), "no monitor reported", texts).tolist()
            moved = sensor_wording.explain(evidence, None, probabilities, verdict * (by_sensors | blind), blind, rows)
            return sensor_wording.joined(moved, texts)

        def suspects(rows: np.ndarray) -> list[str]:
            monitors = sensor_wording.marked_names(filtered.suspect[rows], links.monitors)
            return (
                sensor_wording.joined(sensor_wording.suspects(evidence, rows), monitors, joint=", ")
                if health
                else monitors
            )

        onset = filtered.onset.round() if not (fleet.stamp % 1).any() else filtered.onset
        return Diagnosis(
            classes,
            probabilities,
            verdict,
            answer_since(verdict, probabilities, fleet.stamp, lives),
            np.where(passed.any(axis=1), np.inf, self._alarm(belief, filtered, health)),
            unexplained,
            in_words,
            suspects,
            approximate=filtered.approximate,
            onset=np.where(by_sensors, health.onset, onset) if health else onset,
            progress=progress(health, classes, (tracked.modes + 1).tolist(), probabilities, verdict, lives)
            if health and len(tracked.modes)
            else None,
            unobserved=health.unobserved if health else None,
        )

    def _tracked(self, health: Health | None, flights: int) -> Tracked:
        modes = np.array([self.model.links.mode_index[name] for name in self.model.tracked_modes], int)
        if health is None or not len(modes):
            return Tracked.nothing(flights)
        return Tracked.of(modes, health.faults.alone[:, 1:] if self.method == "nb" else health.faults.present)

    def _belief(self, filtered: Filtered, tracked: Tracked, health: Health | None) -> _Belief:
        present, nominal, unknown = filtered.present, filtered.nominal, filtered.unexplained
        if health is None or not len(tracked.modes):
            drifted = np.zeros(len(nominal)) if health is None else health.plain
            return _Belief(np.column_stack([nominal * (1 - drifted), present]), np.fmax(unknown, drifted), 1 - nominal)
        fused = fuse(health.faults, tracked.present, filtered.support, one_at_most=self.method == "nb")
        # Both of these are at least the chance of any other cause, and one of them is usually close.
        by_reports = np.minimum(np.delete(present, tracked.modes, axis=1).sum(axis=1) + unknown, 1 - nominal)
        probabilities = np.column_stack([fused.none * (1 - by_reports), present])
        probabilities[:, tracked.modes + 1] = fused.present
        return _Belief(probabilities, np.fmax(unknown, fused.unknown), by_reports)

    def _alarm(self, belief: _Belief, filtered: Filtered, health: Health | None) -> np.ndarray:
        """The drift's distance from healthy, or the distance that is as rare as the reports.

        Under the model a healthy engine's odds reach x at most once in x / (the sum of the rates) flights. That is
        the bound of Shiryaev and Roberts.
        """
        against = (1 - belief.by_reports) / (belief.by_reports + 1e-300)
        share = np.minimum(self._filter.rate.sum() * against, np.exp(-filtered.support.max(axis=1, initial=0)))
        alarm = np.nextafter(self.alerts.score_at(share), np.inf)
        return np.maximum(alarm, health.faults.distance) if health else alarm
