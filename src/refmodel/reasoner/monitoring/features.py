"""The condition indicators that naive Bayes and the TAN are given."""

import numpy as np

from refmodel.data.columns import Column
from refmodel.data.indicators.indicators import Evidence


def network_features(evidence: Evidence) -> dict[str, Column]:
    """The tracked drift of each sensor and the size of each mode, or else the readings; and any others."""
    names, values, health = list(evidence.indicators.roles.sensors), evidence.drift, evidence.health
    if health and evidence.indicators.health:
        names += size_features(evidence.indicators.health.signatures.names, evidence.indicators.roles.features)
        # The drift counts once a change is likely. Before that, the expected sizes carry what little is known.
        drift = np.where(health.changed[:, None] > 0.5, health.fault_drift, 0)
        values = np.hstack([drift, health.faults.present * health.faults.size.clip(0)])
        values[np.isnan(health.drift).all(axis=1)] = np.nan
    return dict(zip(names, np.ascontiguousarray(values.T), strict=True)) | evidence.learned | evidence.fleet.categories


def size_features(modes: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    return [f"size_{mode}" if f"size_{mode}" not in columns else f"tracked size of {mode}" for mode in modes]


def training_columns(evidence: Evidence, labels: np.ndarray) -> tuple[dict[str, Column], np.ndarray]:
    """The features and labels of the labelled flights."""
    labelled = labels >= 0
    columns = {name: column[labelled] for name, column in network_features(evidence).items()}
    return columns, labels[labelled].astype(np.uint8)
