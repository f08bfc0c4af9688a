"""The healthy flights of a fleet that has no labels, but is mostly healthy."""

from dataclasses import replace

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.indicators.early_life import early_labels
from refmodel.data.indicators.health import Health
from refmodel.data.indicators.indicators import Indicators
from refmodel.models.reference import NOMINAL
from refmodel.reasoner.monitoring.belief import held_since
from refmodel.reasoner.reference.reference_model import ReferenceModel


def with_healthy_labels(fleet: Fleet, reference: ReferenceModel | None) -> Fleet:
    """The fleet with one class. A flight has no label from the onset of a drift that became plain.

    The first flights of each life give a rough health model. The tracker, run with that, finds the drifts.
    """
    nominal = fleet.roles.nominal or NOMINAL
    early = replace(early_labels(fleet), roles=replace(fleet.roles, nominal=nominal), classes=(nominal,))
    if reference and not (reference.baseline or reference.needs_baseline(fleet)):
        return early  # Monitors that report by themselves need to know nothing of health.
    rough = (reference and reference.baseline) or Indicators.fit(early)
    health = rough.with_signatures(reference.spec.failure_modes if reference else {}).read(early).health
    drifted = np.zeros(len(fleet), bool) if health is None else _since_onset(early, health)
    labels = early.labels if drifted.all() else np.where(drifted, UNLABELLED, 0)
    return replace(early, labels=labels.astype(np.int16))


def _since_onset(fleet: Fleet, health: Health) -> np.ndarray:
    """The flights of each life from the onset of its first lasting, plain drift."""
    lives = fleet.lives()
    lasting = health.lastingly_plain(lives)
    # A second fault may have made it plain, while the first had long been seen.
    seen_since = held_since(health.changed > 0.5, fleet.stamp, lives)
    onset = np.fmin.reduceat(np.where(lasting, np.fmin(health.onset, seen_since), np.nan), lives.starts)
    return fleet.stamp >= onset[lives.run]
