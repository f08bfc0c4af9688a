"""Classes such as `hpt+lpt`, which also count as each of their faults."""

from collections.abc import Sequence

import numpy as np

from refmodel.names import key, single_faults


def membership(classes: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The single faults in these classes, and classes x those faults."""
    parts = [{key(fault): fault for fault in single_faults(name)} for name in classes]
    spelling = {code: fault for own in parts for code, fault in own.items()}
    return list(spelling.values()), np.array([[code in own for code in spelling] for own in parts])


def resolve(classes: Sequence[str], probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flights x classes, in which a fault includes the classes that hold it; and each flight's leading class."""
    leading = probabilities.argmax(axis=1)
    _, holds = membership(classes)
    if (holds.sum(axis=1) == 1).all():
        return probabilities, leading
    present = (probabilities @ holds).clip(max=1)
    result = probabilities.copy()
    for at, own in enumerate(holds):
        # All of a class's faults are present with at least this probability.
        result[:, at] = np.maximum(result[:, at], present[:, own].sum(axis=1) - own.sum() + 1)
        if own.sum() > 1:
            leading[((present > 0.5) == own).all(axis=1)] = at
    return result, leading


def fault_probabilities(classes: Sequence[str], probabilities: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The single faults, and flights x those, from flights x classes as `resolve` gives them."""
    faults, holds = membership(classes)
    if len(faults) == holds.sum() == len(classes):
        return faults, probabilities
    single = holds.sum(axis=1) == 1  # These already include the larger classes.
    return faults, np.where(holds[single].any(axis=0), probabilities[:, single] @ holds[single], probabilities @ holds)


def named_faults(classes: Sequence[str], probabilities: np.ndarray) -> list[str]:
    """For flights x classes, every fault that is more likely present than not: likeliest first, joined by "+"."""
    if not classes:
        return [""] * len(probabilities)
    faults, present = fault_probabilities(classes, np.nan_to_num(probabilities))
    count = np.sum(present > 0.5, axis=1)
    texts = np.where(count > 0, np.array(faults, object)[present.argmax(axis=1)], "")
    for row in np.flatnonzero(count > 1):
        texts[row] = "+".join(faults[at] for at in np.argsort(-present[row], kind="stable")[: count[row]])
    return texts.tolist()


def of_largest_part(classes: Sequence[str], values: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Flights x classes of values. A class of several faults without a size of its own takes its largest fault's."""
    _, holds = membership(classes)
    result, flights = values.copy(), np.arange(len(values))
    for at in np.flatnonzero(holds.sum(axis=1) > 1):
        parts = np.flatnonzero(~holds[:, ~holds[at]].any(axis=1) & (np.arange(len(classes)) != at))
        if len(parts):
            borrowed = (size[:, at] == 0) & (size[:, parts] > 0).all(axis=1)
            result[borrowed, at] = values[flights, parts[size[:, parts].argmax(axis=1)]][borrowed]
    return result
