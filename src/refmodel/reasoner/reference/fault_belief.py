"""Belief in which failure modes are present, for many engines at once and any number of modes.

There are too many sets of modes to weigh each. So an engine follows its few likeliest modes, and weighs every set of
those exactly. Any other mode has two numbers: the chance that it is the only fault, and that it is there beside a
followed one. This is Boyen and Koller's projection (1998), with a cluster that moves to where the evidence is.
"""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np

FOLLOWED = 6  # So 64 sets. A model with no more modes than this is exact.
_WORTH_FOLLOWING = np.log(1e-3)  # Log-odds. Below them a mode explains too little to change the odds of another.
_CERTAIN = 1 - 1e-12


@cache
def members(slots: int) -> np.ndarray:
    """Sets x slots: 1 where the set holds the slot's mode. Set 0 is the empty one."""
    return (np.arange(2**slots)[:, None] >> np.arange(slots) & 1).astype(float)


@dataclass
class FaultBelief:
    """`joint` and `alone` add up to 1. A followed mode has zeros in `alone` and `beside`."""

    followed: np.ndarray  # Engines x slots: modes.
    joint: np.ndarray  # Engines x sets of the followed modes. The empty set is the healthy engine.
    alone: np.ndarray  # Engines x modes: that it is the only fault.
    beside: np.ndarray  # Engines x modes: that it is present, given that some followed mode is.
    onset: np.ndarray  # Engines x modes: when it is expected to have begun, if it is present.

    @staticmethod
    def healthy(modes: int, slots: int) -> "FaultBelief":
        """One engine without a fault. With no slots it can have at most one."""
        slots = min(slots, modes)
        return FaultBelief(np.arange(slots)[None], np.eye(1, 2**slots), *np.zeros((3, 1, modes)))

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def first(self, engines: int) -> "FaultBelief":
        """A view, through which changes reach the whole."""
        return FaultBelief(**{name: array[:engines] for name, array in self.arrays().items()})

    @property
    def slots(self) -> tuple[np.ndarray, np.ndarray]:
        """An index into engines x modes that gives engines x slots."""
        return np.arange(len(self.followed))[:, None], self.followed

    @property
    def nominal(self) -> np.ndarray:
        return self.joint[:, 0]

    def present(self) -> np.ndarray:
        """Engines x modes."""
        present = self.alone + self.beside * self.joint[:, 1:].sum(axis=1, keepdims=True)
        present[self.slots] = self.joint @ members(self.followed.shape[1])
        return present

    def set_to_one_fault(self, odds: np.ndarray) -> None:
        """Believe in at most one fault, by engines x (healthy, the first modes) of odds."""
        shares = (odds + 1e-12) / (odds + 1e-12).sum(axis=1, keepdims=True)
        self.joint[:] = self.alone[:] = self.beside[:] = 0
        self.joint[:, 0], self.alone[:, : odds.shape[1] - 1] = shares[:, 0], shares[:, 1:]
        self.joint[:, 1 << np.arange(self.followed.shape[1])] = self.alone[self.slots]
        self.alone[self.slots] = 0

    def predict(self, ends: np.ndarray, begins: np.ndarray) -> None:
        """On to the next flight. Both are engines x modes: the chance that a mode clears, and then that it begins."""
        begins = np.minimum(begins, _CERTAIN)
        cleared = self.alone * ends
        self.alone -= cleared
        self.joint[:, 0] += cleared.sum(axis=1)
        own_begins = begins[self.slots]
        own_ends = ends[self.slots] * (1 - own_begins)
        for slot in range(self.followed.shape[1]):
            absent, present = _halves(self.joint, slot)
            flow = absent * own_begins[:, slot, None, None] - present * own_ends[:, slot, None, None]
            absent -= flow
            present += flow
        begins[self.slots] = 0
        self.beside += begins - self.beside * (begins + ends * (1 - begins))
        self.joint[:, 0] *= np.prod(1 - begins, axis=1)
        self.alone += self.joint[:, :1] * (begins / (1 - begins))

    def follow(self, log_odds: np.ndarray) -> None:
        """Give the slots to the modes with the best of these engines x modes of rough odds."""
        held, waiting = log_odds[self.slots], log_odds.copy()
        waiting[self.slots] = -np.inf
        engines = np.arange(len(held))
        for _ in range(held.shape[1]):
            mode, slot = waiting[engines].argmax(axis=1), held[engines].argmin(axis=1)
            better = waiting[engines, mode] > np.maximum(held[engines, slot] + 1, _WORTH_FOLLOWING)
            if not better.any():
                break
            engines, mode, slot = engines[better], mode[better], slot[better]
            held[engines, slot], waiting[engines, mode] = np.inf, -np.inf
            self._swap(engines, slot, mode)

    def _swap(self, engines: np.ndarray, slot: np.ndarray, mode: np.ndarray) -> None:
        """Sum each engine's mode out of its slot, and bring `mode` in."""
        rest, bit = np.arange(self.joint.shape[1] // 2), 1 << slot[:, None]
        without = rest // bit * 2 * bit + rest % bit  # Engines x sets of the other slots, the empty one first.
        rows, leaving = engines[:, None], self.followed[engines, slot]
        absent, present = self.joint[rows, without], self.joint[rows, without + bit]
        either = absent + present
        self.alone[engines, leaving] = present[:, 0]
        self.beside[engines, leaving] = present[:, 1:].sum(axis=1) / (either[:, 1:].sum(axis=1) + 1e-300)
        present = either * self.beside[engines, mode][:, None]
        either[:, 1:] -= present[:, 1:]
        either[:, 0], present[:, 0] = absent[:, 0], self.alone[engines, mode]
        self.joint[rows, without], self.joint[rows, without + bit] = either, present
        self.followed[engines, slot] = mode
        self.alone[engines, mode] = self.beside[engines, mode] = 0

    def update(self, of_sets: np.ndarray, of_one_mode: np.ndarray) -> None:
        """Take in log-likelihoods against a healthy engine's: engines x sets, and engines x modes."""
        with np.errstate(divide="ignore"):
            logs = np.log(np.hstack([self.joint, self.alone])) + np.hstack([of_sets, of_one_mode])
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        self.joint[:], self.alone[:] = np.split(weights, [self.joint.shape[1]], axis=1)

    def update_beside(self, log_ratio: np.ndarray) -> np.ndarray:
        """Take in engines x modes of evidence. Returns each engine's log-likelihood of it, given a followed mode."""
        with_mode = self.beside * np.exp(np.minimum(log_ratio, 100))
        total = 1 - self.beside + with_mode
        self.beside[:] = np.minimum(with_mode / total, _CERTAIN)
        return np.log(total).sum(axis=1)


def _halves(joint: np.ndarray, slot: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of the sets without a slot's mode, and with it."""
    view = joint.reshape(len(joint), -1, 2, 2**slot)
    return view[:, :, 0], view[:, :, 1]
