"""How well each set of faults explains a drift.

Under a set the drift is Gaussian: its own error, plus each member's signature and scatter at some size. Faults come
in any size, so sizes are taken to be of the order of the drift itself, and only directions decide.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from refmodel.data.indicators.constants import BASELINE_ERROR, SINGLE_ENGINE_SCATTER, UNLEARNED_SCATTER, UNLIKELY
from refmodel.data.indicators.signatures import Signatures
from refmodel.data.indicators.tracker import Track
from refmodel.data.indicators.wear import Wear

# How many sets are extended, and by how many modes each. The best single fault need not be in the best pair.
_BEAM = 3
_ALWAYS = 1e9  # An earlier fault is tried first, whatever is left over.
_LOG_UNLIKELY = np.log(UNLIKELY)


@dataclass(frozen=True)
class Sets:
    """Some sets of faults, each with as many members, for some of the rows."""

    rows: np.ndarray
    members: np.ndarray  # Rows x sets x members: modes, in rising order.
    log_joint: np.ndarray  # Rows x sets: of the set and the drift.
    size: np.ndarray  # Rows x sets x members.
    growth: np.ndarray  # Rows x sets x members.
    left: np.ndarray  # Rows x sets x axes: the drift that the set leaves over, times its precision.


class FaultSets:
    def __init__(
        self,
        track: Track,
        flights: np.ndarray,
        wear: Wear,
        signatures: Signatures,
        unseen: np.ndarray,
        earlier: np.ndarray | None,
    ) -> None:
        """`unseen` is inputs x axes along which the drift is not known.

        For a drift that has changed direction, `earlier` is rows x modes: the sizes of the faults before it did.
        """
        self.signatures, self.variance = signatures, track.variance[flights] + BASELINE_ERROR
        self.observed = np.stack([track.drift[flights], track.growth[flights]], axis=1)  # Rows x 2 x axes.
        self.scale = np.maximum(np.linalg.norm(track.drift[flights] @ wear.from_axes, axis=1), 1)
        # Rows x axes: the variance of a drift of this length that could point anywhere.
        self.anywhere = self.scale[:, None] ** 2 * np.mean(wear.to_axes**2, axis=0)
        # Modes x (signature, scatter) x axes.
        self.columns = np.concatenate([signatures.direction[:, None], signatures.scatter], axis=1) @ wear.to_axes
        self.directions = self.columns[:, 0] / np.maximum(
            np.linalg.norm(self.columns[:, 0], axis=1, keepdims=True), 1e-12
        )
        self.unseen = unseen / np.maximum(np.linalg.norm(unseen @ wear.from_axes, axis=1, keepdims=True), 1e-12)

        self.from_axes = wear.from_axes
        self.seen = ~(np.abs(self.unseen @ wear.from_axes) > 1 - 1e-6).any(axis=0)  # Sensors.
        self.log_another = _LOG_UNLIKELY if earlier is None else 0.0
        earlier = np.zeros((len(flights), len(signatures.names))) if earlier is None else earlier
        # An earlier fault that is now lost in the scatter of a far larger drift can no longer be checked.
        self.earlier = earlier * (earlier * signatures.length > UNLEARNED_SCATTER * self.scale[:, None])
        self.log_kept = -_LOG_UNLIKELY * self.earlier.any(axis=1)
        with np.errstate(divide="ignore"):
            self.log_share = np.log(signatures.rate / (signatures.rate.sum() + signatures.unknown_rate))

        rows, nobody = np.arange(len(flights)), np.zeros((len(flights), 1, 0), int)
        # Only a confirmed drift can have gone again. The odds of any other are the detector's.
        gone = self._fit(rows, nobody, tolerance=0.0).log_joint[:, 0] + self.log_kept
        self.log_healthy = np.where(track.confirmed[flights], gone, -np.inf)
        self.log_unknown = self._fit(rows, nobody, tolerance=1.0).log_joint[:, 0] + self.log_kept
        self.log_unknown += np.log(signatures.unknown_rate / (signatures.rate.sum() + signatures.unknown_rate))

    def search(self) -> list[Sets]:
        """Every single fault; then larger sets, for as long as one more fault could do better."""
        modes, rows = len(self.signatures.names), np.arange(len(self.scale))
        singles = np.broadcast_to(np.arange(modes)[:, None], (len(rows), modes, 1))
        found = [self._fit(rows, singles)]
        best = np.maximum(self.log_healthy, found[0].log_joint.max(axis=1, initial=-np.inf))
        # No set can do better than one fault that fits without any misfit.
        tightest = 1 / (self.variance + self.signatures.tolerance.min(initial=1) ** 2 * self.anywhere)
        bound = (np.log(tightest).sum(axis=1) - np.log1p(self.scale**2 * tightest.min(axis=1))) / 2 + self.log_kept
        for size in range(2, min(modes, self.variance.shape[1] - 1) + 1):
            last = found[-1]
            top = last.log_joint.max(axis=1)
            promising = (top >= best[last.rows] + (_LOG_UNLIKELY if size == 2 else 0)) & (
                bound[last.rows] + size * self.log_another > top
            )
            if not promising.any():
                break
            rows = last.rows[promising]
            leaders = np.argsort(-last.log_joint[promising], axis=1, kind="stable")[:, :_BEAM, None]
            held, left = (np.take_along_axis(part[promising], leaders, axis=1) for part in (last.members, last.left))
            pull = left @ self.directions.T + np.where(self.earlier[rows, None] > 0, _ALWAYS, 0)
            np.put_along_axis(pull, held, -np.inf, axis=2)
            members, distinct = _extended(
                held, np.argsort(-pull, axis=2, kind="stable")[..., : min(_BEAM, modes - size + 1)]
            )
            found.append(self._fit(rows, members))
            found[-1].log_joint[~distinct] = -np.inf
            best[rows] = np.maximum(best[rows], found[-1].log_joint.max(axis=1))
        # A new engine is the least typical so far with a chance of one in as many as there then are.
        engines = self.signatures.engines.clip(1)
        loose = np.maximum(SINGLE_ENGINE_SCATTER / engines, self.signatures.tolerance)
        atypical = self._fit(found[0].rows, singles, loose[:, None]).log_joint
        found[0].log_joint[:] = np.logaddexp(found[0].log_joint + np.log(engines), atypical) - np.log(engines + 1)
        return found

    def _fit(self, rows: np.ndarray, members: np.ndarray, tolerance: np.ndarray | float | None = None) -> Sets:
        """Bayesian linear regression of the drift on each set's columns. `tolerance` overrides the members' own."""
        (count, sets, faults), (_, per_fault, axes) = members.shape, self.columns.shape
        stray = (
            tolerance**2
            if tolerance is not None
            else np.mean(self.signatures.tolerance[members] ** 2, axis=2)[..., None]
        )
        weights = 1 / (self.variance[rows, None] + stray * self.anywhere[rows, None])  # Rows x sets x axes.
        root, scale = np.sqrt(weights)[:, :, None], self.scale[rows, None, None]
        own = self.columns[members].reshape(count, sets, faults * per_fault, axes)
        columns = np.concatenate([own, np.broadcast_to(self.unseen, (count, sets, *self.unseen.shape))], axis=2)
        columns, targets = columns * (root * scale[..., None]), self.observed[rows, None] * root

        precision, moments = columns @ columns.mT + np.eye(columns.shape[2]), columns @ targets.mT
        covariance = np.linalg.inv(precision)
        fitted = covariance @ moments  # Rows x sets x columns x (drift, growth).
        left = (targets[:, :, :1] - fitted[..., :1].mT @ columns)[:, :, 0] * root[:, :, 0]
        misfit = np.sum(left * self.observed[rows, :1], axis=2)
        log_joint = (np.log(weights).sum(axis=2) - misfit - np.linalg.slogdet(precision)[1]) / 2

        at, unit = np.arange(faults) * per_fault, scale / np.maximum(self.signatures.length[members], 1e-12)
        size, growth = fitted[:, :, at, 0] * unit, fitted[:, :, at, 1] * unit
        earlier = self.earlier[rows[:, None, None], members]
        # A fault cannot run backwards, and one that was there has not shrunk to half.
        log_joint += np.sum(
            np.log(2) + log_ndtr((size - earlier / 2) / (unit * np.sqrt(covariance[:, :, at, at]))), axis=2
        )
        log_joint += np.sum(np.where(earlier > 0, -_LOG_UNLIKELY, self.log_share[members]), axis=2)
        if self.signatures.signs_only and faults:
            log_joint += self._signs_agree(rows, members)
        return Sets(rows, members, log_joint + max(faults - 1, 0) * self.log_another, size, growth, left)

    def _signs_agree(self, rows: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Rows x sets. A signature of signs may point anywhere between its signs, but never across one."""
        from_axes, signs = self.from_axes, np.sign(self.signatures.mean)[members]
        drift = self.observed[rows, 0] @ from_axes
        variance = (
            self.variance[rows] @ from_axes**2 + (UNLEARNED_SCATTER * self.scale[rows, None]) ** 2 / drift.shape[1]
        )
        deviations = (drift / np.sqrt(variance) * self.seen)[:, None]
        may_rise, may_fall = (signs > 0).any(axis=2), (signs < 0).any(axis=2)
        one_way = np.log(2) + log_ndtr(np.where(may_rise, deviations, -deviations))
        still = np.log(SINGLE_ENGINE_SCATTER / UNLEARNED_SCATTER) - deviations**2 / 2
        by_sensor = np.select([may_rise & may_fall, may_rise | may_fall], [0, one_way], still)
        return by_sensor.sum(axis=2) * np.isin(members, self.signatures.signs_only).any(axis=2)


def _extended(members: np.ndarray, added: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each set with each of its modes in `added`, rows x sets x choices; and rows x sets, false for a repeated set."""
    larger = np.concatenate([members.repeat(added.shape[2], axis=1), added.reshape(len(added), -1, 1)], axis=2)
    larger.sort(axis=2)
    larger = np.take_along_axis(larger, np.lexsort(larger.transpose(2, 0, 1))[..., None], axis=1)
    distinct = np.ones(larger.shape[:2], bool)
    distinct[:, 1:] = (larger[:, 1:] != larger[:, :-1]).any(axis=2)
    return larger, distinct
