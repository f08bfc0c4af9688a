"""A learned diagnoser: a likelihood for each flight, belief from flight to flight, and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from refmodel.data.indicators.health import Health
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.timeline import Memory, Timeline
from refmodel.errors import InputError
from refmodel.models.alerts import Alerts
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.network import Network
from refmodel.reasoner.monitoring import combinations, wording
from refmodel.reasoner.monitoring.belief import BeliefFilter, fault_log_odds
from refmodel.reasoner.monitoring.calibration import Calibration
from refmodel.reasoner.monitoring.features import network_features
from refmodel.reasoner.monitoring.verdicts import answer_since, progress, sensors_are_blind, verdicts
from refmodel.reasoner.tan.fitting import with_rates
from refmodel.reasoner.tan.inference import log_likelihood, log_prior, normalised


@dataclass(frozen=True)
class LearnedDiagnoser:
    network: Network | None  # None for a fleet in which no fault was labelled.
    healthy_label: str | None
    alerts: Alerts | None = None
    belief: BeliefFilter | None = None  # None where rows are independent.
    # If given, the signatures supply the likelihood in place of the network. It is `belief` before any priors.
    trained_belief: BeliefFilter | None = None
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.network.classes if self.network else (str(self.healthy_label),)

    def with_priors(self, rates: Mapping[str, float] | None) -> "LearnedDiagnoser":
        if not rates:
            return self
        if self.network is None:
            raise InputError("this model knows no faults, so it takes no --priors.")
        prior = with_rates(self.network.prior, self.network.classes, rates)
        belief = self.belief and self.belief.with_rates(self.network.prior, prior)
        calibration = self.calibration.with_rates(self.network.prior, prior)
        return replace(self, network=replace(self.network, prior=prior), belief=belief, calibration=calibration)

    def alert_threshold(self, budget: float | None) -> float | None:
        if self.alerts:
            return self.alerts.threshold(budget)
        if budget is not None:
            raise InputError("an alert budget needs a model learned from three engines or more, with a healthy label.")
        return None if self.healthy_label is None else -np.inf

    def diagnose(self, evidence: Evidence, memory: Memory | None = None) -> Diagnosis:
        fleet, health, classes = evidence.fleet, evidence.health, self.classes
        lives = fleet.lives(memory)
        raw = self._one_fault_at_most(evidence, lives)
        probabilities = self.calibration.applied(raw)
        unexplained = np.zeros(len(fleet), bool)
        if health:
            # A network knows one fault at a time. Several at once, and one that fits nothing, come from the tracker.
            several = health.faults.several
            kept = self.calibration.softened(several)
            probabilities *= 1 - kept[:, None]
            probabilities[:, 1:] += health.faults.among_several * (kept / (several + 1e-300))[:, None]
            unexplained = health.faults.unknown > 0.5
        probabilities, leading = combinations.resolve(classes, probabilities)
        blind = sensors_are_blind(evidence)
        verdict = verdicts(leading, unexplained, blind, len(classes), lives)
        return Diagnosis(
            classes,
            probabilities,
            verdict,
            answer_since(verdict, probabilities, fleet.stamp, lives),
            _alarm(health, raw, leading, evidence),
            unexplained,
            evidence=lambda rows: wording.explain(evidence, self.network, probabilities, verdict, blind, rows),
            suspects=(lambda rows: wording.suspects(evidence, rows)) if health else None,
            onset=health.onset if health else None,
            progress=progress(health, classes, range(1, len(classes)), probabilities, verdict, lives)
            if health
            else None,
            unobserved=health.unobserved if health else None,
        )

    def _one_fault_at_most(self, evidence: Evidence, lives: Timeline) -> np.ndarray:
        """Flights x classes."""
        if self.network is None:
            assert evidence.health
            return 1 - evidence.health.faults.unknown[:, None]
        if self.trained_belief and self.belief and evidence.health:
            return self.belief.filter(self.trained_belief.news(evidence.health.faults.alone, lives), lives)
        likelihood = log_likelihood(self.network, network_features(evidence), len(evidence.fleet))
        if self.belief is None:
            return normalised(likelihood + log_prior(self.network))
        return self.belief.filter(likelihood * self.calibration.flight_weight, lives)


def _alarm(health: Health | None, probabilities: np.ndarray, leading: np.ndarray, evidence: Evidence) -> np.ndarray:
    """The distance from healthy. Belief would not do: it grows certain on a slight drift, if that lasts."""
    log_odds = fault_log_odds(probabilities)
    if health is None or evidence.indicators.health is None:
        return log_odds
    # For a fault that moves no sensor by as much as its noise, or that takes a learned index to see, the odds are all
    # that there is.
    faint = np.append(False, (evidence.indicators.health.signatures.length < 1) | bool(evidence.learned))[leading]
    return np.maximum(health.faults.distance, faint * np.sqrt(2 * log_odds.clip(0)))
