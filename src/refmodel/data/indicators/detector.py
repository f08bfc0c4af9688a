"""Weighing each candidate change under each cause: a known fault, a shifted input, or a fault in any direction."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from refmodel.data.indicators.causes import Causes
from refmodel.data.indicators.changes import CANDIDATES, RAMPS, START, Candidates
from refmodel.data.indicators.constants import CONFIRMATION, OUTLIER, RAMP_FLIGHTS, RARE, RUN
from refmodel.data.indicators.signatures import Signatures


@dataclass(frozen=True)
class Change:
    """Each engine's likeliest candidate. Its direction is left free, so that its cause can be judged afresh."""

    probability: np.ndarray  # Engines: that there is any change.
    by_mode: np.ndarray  # Modes x engines: that there is one along each signature.
    input: np.ndarray  # Engines: the input that shifted, or -1 if the change is in the engine.
    size: np.ndarray  # Axes x engines.
    variance: np.ndarray  # Axes x engines: of the size.
    effect: np.ndarray  # STATES x axes x engines.
    onset: np.ndarray  # Engines.
    turn: np.ndarray  # Engines: there is likely a change, and not along the drift that is already there.
    confirmed: np.ndarray  # Engines.


class _Odds(NamedTuple):
    """Each candidate's odds against no change. All but the first are candidates x engines."""

    by_cause: np.ndarray  # Candidates x causes x engines.
    unknown: np.ndarray  # Of a fault in any direction.
    onward: np.ndarray  # Of a change along the drift that is already there.
    log_scale: np.ndarray  # Taken out of those three, so that they stay finite.
    spread: np.ndarray  # The prior variance of the size.


class Detector:
    """Weighs every candidate under every cause."""

    def __init__(self, causes: Causes, signatures: Signatures) -> None:
        self.causes, self.squares = causes, causes.direction**2
        faults, inputs = causes.faults, len(causes.input_effect)
        kind = np.where(np.arange(CANDIDATES) < RAMPS.start, signatures.abrupt, 1 - signatures.abrupt)[:, None]
        # Priors are (up, down) x candidates x causes. A fault only runs forwards, and a sensor shifts at once.
        prior = np.zeros((2, CANDIDATES, faults + inputs))
        prior[0, :, :faults] = 2 * kind * (signatures.rate @ causes.share)
        prior[0, START, :faults] = 2 * signatures.at_start @ causes.share
        prior[:, : RAMPS.start, faults:] = RARE / inputs * causes.may_shift[:, None]
        self.up, self.down = prior[..., None]
        self.unknown = kind * signatures.unknown_rate
        self.unknown[START] = RARE

    def likeliest(self, candidates: Candidates, drift: np.ndarray) -> Change:
        """`drift` is axes x engines of what has been confirmed. The candidates' odds are brought up to date."""
        odds, unknown, onward, log_scale, spread = self._odds(candidates, drift)
        total = odds.sum(axis=1) + unknown + onward + 1e-300
        candidates.log_odds[:] = log_scale + np.log(total)
        np.maximum(candidates.peak, candidates.log_odds, out=candidates.peak)

        best = candidates.log_odds.argmax(axis=0), np.arange(total.shape[1])
        share = np.exp(candidates.log_odds - candidates.log_odds[best])
        log_odds = candidates.log_odds[best] + np.log(share.sum(axis=0))
        probability = expit(log_odds)
        share *= probability / share.sum(axis=0)
        own, faults = (best[0], slice(None), best[1]), self.causes.faults
        by_input = odds[own][:, faults:]  # Engines x inputs.
        variance = 1 / (candidates.information[own].T + 1 / spread[best])
        # The odds of a real change keep rising. Those that a few wild readings gave fall away again.
        candidates.alarmed[:] = (candidates.alarmed + 1) * (log_odds > -np.log(RARE))
        lasting = (candidates.alarmed >= CONFIRMATION) & (candidates.log_odds[best] == candidates.peak[best])
        return Change(
            probability=probability,
            by_mode=(self.causes.share > 0) @ np.sum(odds[:, :faults] * (share / total)[:, None], axis=0),
            input=np.where(by_input.sum(axis=1) > total[best] / 2, by_input.argmax(axis=1), -1),
            size=candidates.score[own].T * variance,
            variance=variance,
            effect=candidates.effect[:, *own].transpose(1, 2, 0),
            onset=candidates.onset[best],
            turn=(probability > 0.5) & (onward[best] < total[best] / 2),
            confirmed=lasting,
        )

    def _odds(self, candidates: Candidates, drift: np.ndarray) -> _Odds:
        """Prior times Bayes factor. Each size is Gaussian around zero, so it integrates out in closed form."""
        score, information, axes = candidates.score, candidates.information, len(drift)
        squares = score**2
        # Sizes have a heavy tail: their variance is that of a plain outlier, and is raised at a price if need be.
        excess = np.sum(squares / (information + 1e-12), axis=1) - 2 * axes
        spread = OUTLIER**2 + excess.clip(0) / (information.mean(axis=1) + 1e-12)

        along = self.causes.direction @ score  # Candidates x causes x engines.
        prior = np.where(along > 0, self.up, self.down)
        exponent, occam = _along_one_direction(along * (prior > 0), self.squares @ information, spread[:, None])
        # A step too small to see is no fault: the prior of its size falls to zero there, with the size squared.
        steps = slice(RAMPS.start)
        prior[steps] *= np.minimum((2 * exponent[steps] + 1) * occam[steps] ** 2, 1)

        widened = 1 + information * (spread[:, None] / axes)
        anywhere = (np.sum(squares / widened, axis=1) * spread / axes - np.log(widened).sum(axis=1)) / 2
        # A fault that is there may well quicken, level off or be mended, along its own direction.
        length = np.linalg.norm(drift, axis=0)
        way = drift / np.maximum(length, 1e-12)
        onward, onward_occam = _along_one_direction(
            np.sum(way * score, axis=1), np.sum(way**2 * information, axis=1), spread
        )

        top = np.maximum(exponent.max(axis=1), np.maximum(anywhere, onward))
        unknown = self.unknown * np.exp(anywhere - top) * (candidates.age >= RUN)  # One odd flight is no unknown fault.
        onward = (length > 0) / RAMP_FLIGHTS * np.exp(onward - top) * onward_occam
        log_scale = top + candidates.weight - np.log(spread / OUTLIER**2) / 2
        return _Odds(prior * occam * np.exp(exponent - top[:, None]), unknown, onward, log_scale, spread)


def _along_one_direction(
    score: np.ndarray, information: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The Bayes factor of a size with variance `spread`, as an exponent and the Occam factor in front."""
    shrinkage = 1 / (1 + spread * information)
    return score**2 * shrinkage * (spread / 2), np.sqrt(shrinkage)
