"""Remaining life as tables and pages show it."""

import numpy as np
import pandas as pd

from refmodel.models.diagnosis import UNKNOWN


def life_in_words(table: pd.DataFrame) -> list[str]:
    """An engine that will probably outlive the horizon reads "more than N", never a plain N."""

    def words(rul: float, low: float, high: float, beyond: float, horizon: float) -> str:
        digits = 0 if horizon >= 10 else 2
        if np.isnan(rul):
            return UNKNOWN
        if beyond > 0.5 or round(rul, digits) >= horizon:
            return f"more than {horizon:g}"
        end = f"more than {horizon:g}" if round(high, digits) >= horizon else f"{high:.{digits}f}"
        return f"{rul:.{digits}f} ({low:.{digits}f} to {end})"

    rows = table[["rul", "rul_low", "rul_high", "beyond_horizon", "horizon"]].to_numpy().tolist()
    return [
        words(*row) + ", beyond experience" * odd for row, odd in zip(rows, table["beyond_experience"], strict=True)
    ]
