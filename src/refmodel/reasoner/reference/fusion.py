"""One posterior from the health tracker's belief and the monitors' reports."""

from typing import NamedTuple

import numpy as np

from refmodel.data.indicators.constants import RARE
from refmodel.data.indicators.isolation import Isolation


class Fused(NamedTuple):
    none: np.ndarray  # Flights: that the sensors show no fault.
    present: np.ndarray  # Flights x the modes that have signatures.
    unknown: np.ndarray  # Flights: that the drift fits none of them.


class _Part(NamedTuple):
    """Some of the hypotheses, each weighted by the tracker's belief in it and by the reports."""

    total: np.ndarray  # Flights.
    none: np.ndarray  # Flights.
    present: np.ndarray  # Flights x modes.


def fuse(faults: Isolation, marginals: np.ndarray, support: np.ndarray, one_at_most: bool) -> Fused:
    """Weigh each of the tracker's hypotheses by the reports' `support`, flights x modes of log-likelihood.

    The tracker knows which modes exclude each other as explanations, which their `marginals` do not show. It leaves
    out the sets that it finds very unlikely, so modes that are independent keep a small share for the reports to lift.
    """
    ratio, several = np.exp(support), faults.several * (not one_at_most)
    singles = (1 - several[:, None]) * faults.alone[:, 1:] * ratio
    healthy = (1 - several) * faults.alone[:, 0]
    parts = [_Part(healthy + singles.sum(axis=1), healthy, singles)]
    if one_at_most:
        lifted = RARE * marginals * ratio
        parts.append(_Part(RARE + lifted.sum(axis=1), np.full(len(lifted), RARE), lifted))
    else:
        together = _independent(several, faults.among_several / (several[:, None] + 1e-300), ratio)
        parts += [together._replace(none=0 * healthy), _independent(np.full(len(several), RARE), marginals, ratio)]
    total, none, present = (np.sum(values, axis=0) for values in zip(*parts, strict=True))
    known = (1 - faults.unknown) * total / (1 + RARE)
    share = known / (known + faults.unknown + 1e-300)
    return Fused(share * none / total, (share / total)[:, None] * present, 1 - share)


def _independent(weight: np.ndarray, marginals: np.ndarray, ratio: np.ndarray) -> _Part:
    marginals = marginals.clip(0, 1)
    either = 1 - marginals + marginals * ratio
    total = weight * np.exp(np.log(either).sum(axis=1).clip(max=600))
    return _Part(total, weight * np.prod(1 - marginals, axis=1), total[:, None] * (marginals * ratio / either))
