"""A learned diagnoser: indicators, a network on them, and belief from flight to flight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from refmodel.data.columns import Column
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.drift import OWN_FLIGHTS
from refmodel.data.indicators.gaps import fill_in
from refmodel.data.indicators.indicators import Evidence, Indicators
from refmodel.data.timeline import Memory, Timeline
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.network import Network
from refmodel.reasoner.monitoring import wording
from refmodel.reasoner.monitoring.novelty import NO_SUSPECT, SMOOTHING, Misfit, Novelty
from refmodel.reasoner.monitoring.persistence import Persistence, fault_log_odds, held_since
from refmodel.reasoner.tan.codes import encode
from refmodel.reasoner.tan.counts import Counts
from refmodel.reasoner.tan.fitting import count_variables, with_rates
from refmodel.reasoner.tan.inference import log_likelihood, log_prior, normalised
from refmodel.reasoner.tan.options import NetworkOptions

_SIZE_RANGE = 1.6  # Either way.
_UNUSUAL = 4.0  # Two standard deviations between engines, since smoothing halves the noise.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Observed:
    """A fleet as a network sees it."""

    fleet: Fleet
    spans: Timeline
    evidence: Evidence
    columns: dict[str, Column]
    levels: np.ndarray  # Smoothed drift.
    fit: Misfit


@dataclass(frozen=True)
class Observer:
    """Everything that comes before the network, which naive Bayes and TAN share."""

    indicators: Indicators
    novelty: Novelty | None

    @staticmethod
    def fit(fleet: Fleet) -> tuple["Observer", Observed]:
        indicators = Indicators.fit(fleet)
        seen, novelty = Observer(indicators, None).observe(fleet), None
        if indicators.drift and indicators.baseline:
            novelty = Novelty.fit(seen.levels, fleet.labels, fleet.engine, indicators.baseline.condition_effects)
        return Observer(indicators, novelty), seen

    def observe(self, fleet: Fleet, memory: Memory | None = None) -> Observed:
        spans, model = fleet.spans(memory), self.indicators.drift
        evidence = self.indicators.read(fleet, spans)
        values = levels = evidence.drift
        fit = Misfit(np.zeros(len(fleet)), np.zeros(len(fleet)), np.full(len(fleet), NO_SUSPECT), values)
        if model:
            filled = fill_in(values, model.precision)
            levels = spans.smooth("level", filled, SMOOTHING)
            fit = self.novelty.examine(levels, filled, spans) if self.novelty else replace(fit, drift=filled)
            values = np.where(np.isnan(values), np.nan, fit.drift @ model.denoiser)
        columns = dict(zip(fleet.roles.sensors, np.ascontiguousarray(values.T), strict=True)) | fleet.categories
        return Observed(fleet, spans, evidence, columns, levels, fit)

    def training_columns(self, seen: Observed) -> tuple[dict[str, Column], np.ndarray]:
        """The labelled flights, for a network to learn from.

        A fault can have any size, but a fleet shows only a few. Rescaling the faulty flights fills the gaps
        between those sizes, so that the tables learn each fault's direction rather than single engines.
        """
        fleet, labelled = seen.fleet, seen.fleet.labels >= 0
        columns = {name: column[labelled] for name, column in seen.columns.items()}
        if self.indicators.drift:
            evenly = seen.spans.position * _GOLDEN_RATIO % 1
            size = np.where(fleet.labels > 0, _SIZE_RANGE ** (2 * evenly - 1), 1)[labelled]
            columns |= {name: columns[name] * size for name in fleet.roles.sensors}
        return columns, fleet.labels[labelled].astype(np.uint8)


@dataclass(frozen=True)
class Diagnoser:
    observer: Observer
    network: Network
    persistence: Persistence | None

    def with_priors(self, rates: Mapping[str, float] | None) -> "Diagnoser":
        if not rates:
            return self
        prior = with_rates(self.network.prior, self.network.classes, rates)
        persistence = self.persistence and self.persistence.with_rates(self.network.prior, prior)
        return Diagnoser(self.observer, replace(self.network, prior=prior), persistence)

    def count(self, fleet: Fleet, options: NetworkOptions) -> Counts:
        """This fleet's share of the network's counts, with the indicators and bins as they are."""
        columns, labels = self.observer.training_columns(Observer(self.observer.indicators, None).observe(fleet))
        codes = encode(self.network.variables, columns, len(labels))
        return count_variables(self.network.variables, codes, labels, len(self.network.classes), options)

    def diagnose(self, fleet: Fleet, memory: Memory | None = None) -> Diagnosis:
        seen = self.observer.observe(fleet, memory)
        if self.observer.indicators.baseline:
            wording.note_blank_flights(fleet, seen.evidence.outside)
        return self.classify(seen)

    def classify(self, seen: Observed) -> Diagnosis:
        fleet, network, unknown = seen.fleet, self.network, len(self.network.classes)
        likelihood = log_likelihood(network, seen.columns, len(fleet))
        if self.persistence:
            probabilities = self.persistence.filter(likelihood, seen.spans)
        else:
            probabilities = normalised(likelihood + log_prior(network))
        verdict = np.where(seen.fit.misfit > 1, unknown, probabilities.argmax(axis=1))
        since = held_since(verdict, fleet.stamp, seen.spans)
        blind = self._blind(seen)
        # Without evidence a fault that is held stays, but the engine is not declared healthy.
        verdict[blind & ((verdict == 0) | seen.spans.first)] = unknown
        return Diagnosis(
            network.classes,
            probabilities,
            verdict,
            since,
            self._alarm(seen, probabilities),
            seen.fit.misfit,
            evidence=lambda rows: self._evidence(seen, probabilities[rows], verdict[rows], blind[rows], rows),
            suspects=(lambda rows: _suspects(seen, rows)) if self.observer.novelty else None,
        )

    def _alarm(self, seen: Observed, probabilities: np.ndarray) -> np.ndarray:
        """The distance from healthy. Belief would not do: it grows certain on a slight drift, if that lasts.

        An engine never seen healthy may just be unusual. Only its distance beyond engines' own spread counts.
        """
        drift = self.observer.indicators.drift
        if drift is None:
            return fault_log_odds(probabilities)
        seen_healthy = seen.spans.total("healthy flights", probabilities[:, 0] > 0.5) >= OWN_FLIGHTS
        return seen.fit.distance - np.where(seen_healthy, 0, _UNUSUAL * np.sqrt(drift.level_variance.max()))

    def _blind(self, seen: Observed) -> np.ndarray:
        """Flights with no readings, or in conditions never seen. One with a condition missing keeps its belief."""
        fleet, baseline = seen.fleet, self.observer.indicators.baseline
        blind = np.isnan(seen.evidence.residuals).all(axis=1) & bool(fleet.roles.sensors and baseline)
        if baseline and self.persistence:
            gap = np.isnan(fleet.conditions).any(axis=1) & ~np.isnan(fleet.sensors).all(axis=1)
            blind &= ~gap | (seen.spans.total("judged", ~blind) == 0)
        return blind

    def _evidence(
        self,
        seen: Observed,
        probabilities: np.ndarray,
        verdict: np.ndarray,
        blind: np.ndarray,
        rows: np.ndarray,
    ) -> list[str]:
        roles = seen.fleet.roles
        indicators = self.observer.indicators
        novelty = self.observer.novelty
        texts = np.full(len(rows), "", object)
        unit = "sd" if indicators.baseline else ""
        named = (verdict < len(self.network.classes)) & ((verdict > 0) | (roles.nominal is None))
        rival = 0 * verdict if roles.nominal is not None else np.argsort(probabilities, axis=1)[:, -2]
        columns = {name: column[rows[named]] for name, column in seen.columns.items()}
        texts[named] = wording.weightiest(self.network, columns, verdict[named], rival[named], unit)
        odd = seen.fit.misfit[rows] > 1
        if novelty and odd.any():
            left = novelty.unexplained(seen.levels[rows[odd]])
            texts[odd] = [
                f"fits no known fault: {t}" for t in wording.top(np.abs(left), roles.sensors, list(left.T), unit)
            ]
        texts[blind] = wording.why_blank(seen.fleet, seen.evidence.outside, rows[blind])
        return texts.tolist()


def _suspects(seen: Observed, rows: np.ndarray) -> list[str]:
    roles, stuck = seen.fleet.roles, seen.evidence.stuck[rows]
    suspect = np.where(stuck.any(axis=1), stuck.argmax(axis=1), seen.fit.suspect[rows])
    return np.array([*roles.sensors, *roles.conditions, ""], object)[suspect].tolist()
