"""A learned diagnoser: a likelihood for each flight, belief from flight to flight, and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from refmodel.data.indicators.health import Health
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.timeline import Memory, Timeline
from refmodel.models.diagnosis import Diagnosis, Progress
from refmodel.models.network import Network
from refmodel.reasoner.monitoring import combinations, wording
from refmodel.reasoner.monitoring.belief import BeliefFilter, fault_log_odds, held_since
from refmodel.reasoner.monitoring.features import network_features
from refmodel.reasoner.tan.fitting import with_rates
from refmodel.reasoner.tan.inference import log_likelihood, log_prior, normalised

TEMPERING = 2.0  # Successive flights share errors, so a network's likelihood counts for half.


@dataclass(frozen=True)
class Diagnoser:
    network: Network
    belief: BeliefFilter | None  # None where rows are independent.
    # If given, the signatures supply the likelihood in place of the network. It is `belief` before any priors.
    trained_belief: BeliefFilter | None = None

    def with_priors(self, rates: Mapping[str, float] | None) -> "Diagnoser":
        if not rates:
            return self
        prior = with_rates(self.network.prior, self.network.classes, rates)
        belief = self.belief and self.belief.with_rates(self.network.prior, prior)
        return replace(self, network=replace(self.network, prior=prior), belief=belief)

    def diagnose(self, evidence: Evidence, memory: Memory | None = None) -> Diagnosis:
        fleet, health, classes = evidence.fleet, evidence.health, self.network.classes
        lives = fleet.lives(memory)
        probabilities = self._one_fault_at_most(evidence, lives)
        unexplained = np.zeros(len(fleet), bool)
        if health:
            # A network knows one fault at a time. Several at once, and one that fits nothing, come from the tracker.
            probabilities *= 1 - health.faults.several[:, None]
            probabilities[:, 1:] += health.faults.among_several
            unexplained = health.faults.unknown > 0.5
        probabilities, leading = combinations.resolve(classes, probabilities)
        verdict = np.where(unexplained, len(classes), leading)

        # Without evidence a fault that is held stays, but the engine is not declared healthy.
        blind = _blind(evidence)
        unjudged = lives.total("judged", ~blind) == 0
        verdict[blind & ((verdict == 0) | unjudged)] = len(classes)
        return Diagnosis(
            classes,
            probabilities,
            verdict,
            held_since(verdict, fleet.stamp, lives),
            _alarm(health, probabilities, leading, evidence),
            unexplained,
            evidence=lambda rows: wording.explain(evidence, self.network, probabilities, verdict, blind, rows),
            suspects=(lambda rows: wording.suspects(evidence, rows)) if health else None,
            progress=_progress(health, classes, probabilities, verdict, lives) if health else None,
            unobserved=health.unobserved if health else None,
        )

    def _one_fault_at_most(self, evidence: Evidence, lives: Timeline) -> np.ndarray:
        """Flights x classes."""
        if self.trained_belief and self.belief and evidence.health:
            return self.belief.filter(self.trained_belief.news(evidence.health.faults.alone, lives), lives)
        likelihood = log_likelihood(self.network, network_features(evidence), len(evidence.fleet))
        if self.belief is None:
            return normalised(likelihood + log_prior(self.network))
        return self.belief.filter(likelihood / TEMPERING, lives)


def _blind(evidence: Evidence) -> np.ndarray:
    """Flights on which a fault could not show."""
    if evidence.residuals is None:
        return np.zeros(len(evidence.fleet), bool)
    blank = np.isnan(evidence.residuals.values).all(axis=1)
    return blank | evidence.health.unobserved if evidence.health else blank


def _alarm(health: Health | None, probabilities: np.ndarray, leading: np.ndarray, evidence: Evidence) -> np.ndarray:
    """The distance from healthy. Belief would not do: it grows certain on a slight drift, if that lasts."""
    log_odds = fault_log_odds(probabilities)
    if health is None or evidence.indicators.health is None:
        return log_odds
    # For a fault that moves no sensor by as much as its noise, the odds are all that there is.
    faint = np.append(False, evidence.indicators.health.signatures.length < 1)[leading]
    return np.maximum(health.faults.distance, faint * np.sqrt(2 * log_odds.clip(0)))


def _progress(
    health: Health, classes: tuple[str, ...], probabilities: np.ndarray, verdict: np.ndarray, lives: Timeline
) -> Progress:
    """A first fault dates from the start of the trouble, and a later one from the change that brought it."""
    named = (probabilities > 0.5) | (verdict[:, None] == np.arange(probabilities.shape[1]))
    named[:, 0] = False
    before = lives.previous("named", named) == 1
    joins = named & ~before & (named & before).any(axis=1, keepdims=True)
    dated = lives.hold("later onset", np.where(joins, health.latest_onset[:, None], np.nan), named & ~before)
    onsets = np.where(np.isnan(dated), health.onset[:, None], dated)
    size, growth = (
        np.pad(values, ((0, 0), (1, 0))) * named for values in (health.faults.size.clip(0), health.faults.growth)
    )
    size, growth = (combinations.of_largest_part(classes, values, size) for values in (size, growth))
    return Progress(size, growth, np.where(named, onsets, np.nan), health.onset)
