"""A baseline for each kind of snapshot, which together stand in for a single one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.baseline import Baseline, Residuals
from refmodel.errors import InputError
from refmodel.models.roles import AT


@dataclass(frozen=True)
class _Kind:
    baseline: Baseline
    conditions: tuple[int, ...]  # Its places among the fleet's.
    sensors: tuple[int, ...]


@dataclass(frozen=True)
class SnapshotBaselines:
    """It has one regime, in which each sensor has its mean level and noise."""

    kinds: tuple[_Kind, ...]

    @staticmethod
    def fit(fleet: Fleet) -> "SnapshotBaselines":
        roles, kinds = fleet.roles, []
        for kind in roles.snapshots:
            conditions, sensors = (
                tuple(at for at, name in enumerate(names) if name == roles.column_of(name) + AT + kind)
                for names in (roles.conditions, roles.sensors)
            )
            own = fleet.aligned(
                replace(
                    roles,
                    conditions=tuple(roles.conditions[at] for at in conditions),
                    sensors=tuple(roles.sensors[at] for at in sensors),
                )
            )
            flown = ~np.isnan(np.hstack([own.conditions, own.sensors])).all(axis=1)
            if not (flown & own.healthy).any():
                raise InputError(
                    f"the snapshot {kind!r} has no healthy flights to learn from. Remove its rows.", fleet.source
                )
            kinds.append(_Kind(Baseline.fit(own.take(flown)), conditions, sensors))
        return SnapshotBaselines(tuple(kinds))

    def residuals(self, conditions: np.ndarray, sensors: np.ndarray) -> Residuals:
        parts = [
            kind.baseline.residuals(conditions[:, kind.conditions], sensors[:, kind.sensors]) for kind in self.kinds
        ]
        by_sensor = {
            name: self._by_sensor([getattr(part, name) for part in parts]) for name in ("values", "expected", "noise")
        }
        return Residuals(
            **by_sensor,
            regime=np.zeros(len(sensors), int),
            conditions=self._by_condition([part.conditions for part in parts]),
            # A snapshot that is missing altogether says nothing against the others.
            inferred=self._by_condition([part.inferred & ~part.inferred.all(axis=1, keepdims=True) for part in parts]),
            outside=self._by_condition([part.outside for part in parts]),
        )

    @cached_property
    def noise(self) -> np.ndarray:
        return self._by_sensor([kind.baseline.noise.mean(axis=0, keepdims=True) for kind in self.kinds])

    @cached_property
    def levels(self) -> np.ndarray:
        return self._by_sensor([kind.baseline.levels.mean(axis=0, keepdims=True) for kind in self.kinds])

    @cached_property
    def proportional(self) -> np.ndarray:
        return self._by_sensor([kind.baseline.proportional for kind in self.kinds])

    @cached_property
    def condition_variance(self) -> np.ndarray:
        return self._by_condition([kind.baseline.condition_variance for kind in self.kinds])

    @cached_property
    def condition_effects(self) -> np.ndarray:
        effects = np.zeros((len(self.condition_variance), self.noise.shape[1]))
        for kind in self.kinds:
            effects[np.ix_(kind.conditions, kind.sensors)] = kind.baseline.condition_effects
        return effects

    @property
    def coefficients(self) -> np.ndarray:
        return np.concatenate([kind.baseline.coefficients.ravel() for kind in self.kinds])

    def _by_sensor(self, parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts, axis=-1)[..., np.argsort([at for kind in self.kinds for at in kind.sensors])]

    def _by_condition(self, parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts, axis=-1)[..., np.argsort([at for kind in self.kinds for at in kind.conditions])]


AnyBaseline = Baseline | SnapshotBaselines


def fit_baseline(fleet: Fleet) -> AnyBaseline:
    return SnapshotBaselines.fit(fleet) if fleet.roles.snapshots else Baseline.fit(fleet)
