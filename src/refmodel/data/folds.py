"""Folds for cross-validation."""

import numpy as np

from refmodel.errors import InputError


def assign_folds(labels: np.ndarray, folds: int, groups: np.ndarray | None, seed: int) -> np.ndarray:
    """A fold for each row. Groups stay whole, and each class is dealt round the folds like cards."""
    if folds < 2 or folds % 1:
        raise InputError(f"folds must be a whole number from 2 up; got {folds}.")
    strata = labels if groups is None else rarest_class(labels, groups)
    if len(strata) < 2:
        raise InputError("holding engines out needs at least two of them. Add engines, or give a learned --model.")
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    fold = np.empty(len(strata), np.uint16)
    fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % folds
    return fold if groups is None else fold[groups]


def rarest_class(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each group, the class among its rows that the fewest groups have."""
    present = np.zeros((groups.max() + 1, int(labels.max()) + 2), bool)
    present[groups, labels] = True  # Unlabelled rows, coded -1, land in the spare last column.
    rarity = np.where(present[:, :-1], present[:, :-1].sum(axis=0), len(present) + 1)
    return rarity.argmin(axis=1) if rarity.size else np.zeros(len(present), int)
