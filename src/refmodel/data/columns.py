"""A feature's values over many flights."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from refmodel.errors import CellError

Column: TypeAlias = np.ndarray | pd.Categorical  # Floats with NaN for an empty cell, or categories.


Columns = Mapping[str, Column]


def as_numbers(name: str, column: Column) -> np.ndarray:
    try:
        return np.asarray(column, dtype=float)
    except ValueError as error:
        raise CellError(f"column {name!r} held numbers in training, but here: {error}.") from None
