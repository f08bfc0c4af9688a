"""From a fleet's readings to condition indicators: the baseline, and then each engine's health."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from refmodel.data.columns import as_numbers
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.baseline import Residuals
from refmodel.data.indicators.constants import RUN
from refmodel.data.indicators.health import Health, HealthModel
from refmodel.data.indicators.learned import INDEX, SCATTER, Ingredients, LearnedIndicators
from refmodel.data.indicators.snapshot_baselines import AnyBaseline, fit_baseline
from refmodel.data.indicators.stated import stated_signatures
from refmodel.data.timeline import Memory
from refmodel.errors import InputError, located
from refmodel.models.alerts import Alerts
from refmodel.models.reference import FailureMode, Threshold
from refmodel.models.roles import Roles
from refmodel.names import choose, find, key


@dataclass(frozen=True)
class Indicators:
    """A table without conditions has no baseline, and one whose engines cannot be followed has no health model."""

    roles: Roles
    baseline: AnyBaseline | None = None
    health: HealthModel | None = None
    learned: LearnedIndicators | None = None
    alerts: Alerts | None = None  # Of the drift's distance from healthy, for a reference model.
    format_1: str = field(default="", repr=False)  # The text that states of format 1 know this baseline by.

    @staticmethod
    def fit(fleet: Fleet, own_level: bool = True) -> "Indicators":
        """Without `own_level`, engines are measured against the fleet and not followed."""
        roles = fleet.roles
        if roles.advice and roles.sensors:
            raise InputError(roles.advice, fleet.source)
        followed = own_level and _can_be_followed(fleet)
        if not roles.sensors or not (followed or roles.conditions):
            return Indicators(roles)
        baseline = fit_baseline(fleet)
        return Indicators(roles, baseline, HealthModel.fit(fleet, baseline) if followed else None)

    def with_signatures(self, modes: Mapping[str, FailureMode]) -> "Indicators":
        """The same baseline and wear, with the signatures that an expert states."""
        if not (self.baseline and self.health):
            return self
        stated = stated_signatures(modes, self.roles.sensors, self.baseline)
        return replace(self, health=replace(self.health, signatures=stated))

    def read(self, fleet: Fleet, memory: Memory | None = None) -> "Evidence":
        return Evidence(self, fleet, memory)


def underived(indicator: str) -> str:
    """The key of an indicator's name, without the ending that a baseline's own indicators have."""
    return re.sub(f"(_drift|_residual|{INDEX}|{SCATTER})$", "", key(indicator))


def sensor_behind(indicator: str, sensors: Sequence[str]) -> str | None:
    """The sensor that an indicator is, or is derived from."""
    return find(indicator, sensors) or find(underived(indicator), sensors)


def _can_be_followed(fleet: Fleet) -> bool:
    """Tracking needs engines with some flights each, a healthy label, and faults that last."""
    if not fleet.tracked or fleet.roles.nominal is None or len(fleet) < RUN * len(fleet.units):
        return False
    return fleet.faults_last()


class Watched(NamedTuple):
    """Both are flights x limits."""

    values: np.ndarray  # Of each limit's indicator. A reading that the tracker set aside is missing.
    passed: np.ndarray


@dataclass(frozen=True)
class Evidence:
    """What some flights show. Each part is worked out when it is first asked for."""

    indicators: Indicators
    flights: Fleet  # As they were read, perhaps with more columns than the indicators know.
    memory: Memory | None = None

    @cached_property
    def fleet(self) -> Fleet:
        """The flights with the indicators' columns, in their order."""
        return self.flights.aligned(self.indicators.roles)

    @cached_property
    def health(self) -> Health | None:
        model, baseline = self.indicators.health, self.indicators.baseline
        return model.follow(self.fleet, baseline, self.memory) if model and baseline else None

    @cached_property
    def residuals(self) -> Residuals | None:
        if self.health:
            return self.health.residuals
        baseline = self.indicators.baseline
        return baseline.residuals(self.fleet.conditions, self.fleet.sensors) if baseline else None

    @property
    def drift(self) -> np.ndarray:
        """Flights x sensors, in units of noise. Without a health model: the residuals, or else the readings."""
        if self.health:
            return self.health.drift
        return self.residuals.values if self.residuals else self.fleet.sensors

    @cached_property
    def ingredients(self) -> Ingredients:
        fleet, model = self.fleet, self.indicators.health
        spans = fleet.spans(self.memory) if fleet.tracked else None
        return Ingredients.of(self.drift, self.health, model.wear.to_axes if model else None, spans)

    @cached_property
    def learned(self) -> dict[str, np.ndarray]:
        return self.indicators.learned.columns(self.ingredients) if self.indicators.learned else {}

    def learned_from(self, rows: np.ndarray, labels: np.ndarray) -> LearnedIndicators:
        """Indicators that tell apart the labels of these rows."""
        fleet = self.fleet
        has_nominal = fleet.roles.nominal is not None
        return LearnedIndicators.fit(
            self.ingredients.take(rows), labels, fleet.classes, fleet.roles.sensors, has_nominal
        )

    def with_learned(self, labels: np.ndarray) -> "Evidence":
        """The same evidence, from indicators that have also learned some of their own from these labels."""
        learned = self.learned_from(labels >= 0, labels[labels >= 0])
        evidence = replace(self, indicators=replace(self.indicators, learned=learned))
        vars(evidence).update(health=self.health, ingredients=self.ingredients)  # Hands the cached properties on.
        return evidence

    def derived(self) -> dict[str, np.ndarray]:
        """The indicators that a reference model's thresholds may name. A sensor's are in its own units."""
        if self.residuals is None:
            return self.learned
        kinds = {"residual": self.residuals.values}
        if self.health:
            kinds = {"residual": self.health.drift + self.health.wear, "drift": self.health.drift}
        sensors = list(enumerate(self.indicators.roles.sensors))
        return self.learned | {
            f"{name}_{kind}": kinds[kind][:, at] * self.residuals.noise[:, at] for kind in kinds for at, name in sensors
        }

    def watched(self, limits: Sequence[Threshold]) -> Watched:
        if not limits:
            return Watched(np.zeros((len(self.flights), 0)), np.zeros((len(self.flights), 0), bool))
        columns = self.derived() | self.flights.columns()
        if self.health:
            sound = np.where(np.isnan(self.health.drift), np.nan, self.fleet.sensors)
            columns |= zip(self.indicators.roles.sensors, sound.T, strict=True)
        with located(self.flights.source):
            names = [choose(limit.indicator, columns, "indicator") for limit in limits]
            values = np.column_stack([as_numbers(name, columns[name]) for name in names])
        below, above = np.array([(limit.below, limit.above) for limit in limits], float).T
        lives = self.flights.lives(self.memory)
        held = lives.hold("watched", values, ~np.isnan(values))
        # Readings that the tracker follows are noisy, so one alone is not believed.
        return Watched(values, lives.streak("past", (held < below) | (held > above)) >= (RUN if self.health else 1))

    def cleaned(self) -> Fleet:
        """The flights as sound sensors would have recorded them, with the tracker's estimate in each gap."""
        if self.health is None:
            return self.fleet
        residuals = self.health.residuals
        # Sound readings keep their very digits, by which a constant or coarse sensor is known.
        sound = np.abs(self.health.corrected - residuals.values) < 1e-6
        sensors = np.where(sound, self.fleet.sensors, residuals.expected + self.health.corrected * residuals.noise)
        return replace(self.fleet, sensors=sensors, conditions=residuals.conditions)
