"""The true remaining life of a test set whose records stop before failure."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.io.tables import read_numbers
from refmodel.errors import InputError
from refmodel.files import PathLike


def with_truth(fleet: Fleet, truth: PathLike | None = None) -> Fleet:
    """A test set with its true remaining life: a list's, with a number per engine in file order, or else C-MAPSS's."""
    source = Path(fleet.source)
    beside = source.with_name("RUL" + source.name[4:])
    if truth is None and fleet.rul is None and source.name.startswith("test") and beside.exists():
        truth = beside
    if truth is None:
        if not (fleet.rul is not None and fleet.roles.sensors and (fleet.rul > 0).any()):
            raise InputError(f"{fleet.source} has no true remaining life. Give it a rul column, or give --truth FILE.")
        return fleet
    left = read_numbers(truth)
    if len(left) != len(fleet.units):
        raise InputError(f"{truth} has {len(left)} numbers, but {fleet.source} has {len(fleet.units)} engines.")
    if (left < 0).any():
        raise InputError(f"number {left.argmin() + 1} is negative, and remaining life cannot be. Correct it.", truth)
    left = left[np.argsort(np.argsort(np.minimum.reduceat(fleet.row, fleet.engines.starts), kind="stable"))]
    return replace(fleet, rul=(left + fleet.cycle[fleet.engines.ends])[fleet.engine] - fleet.cycle)
