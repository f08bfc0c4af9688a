"""What is new since an earlier diagnosis."""

import numpy as np
import pandas as pd

from refmodel.data.io import cells
from refmodel.data.io.tables import Source, read_table
from refmodel.data.io.writing import restored
from refmodel.errors import InputError
from refmodel.names import key, single_faults


def changes_since(table: pd.DataFrame, earlier: Source, nominal: str | None) -> pd.DataFrame:
    """The engines with another fault than in an earlier table, a new alert, or a new suspect sensor."""
    old = None if str(earlier).lower().endswith(".json") else read_table(earlier, ("unit", "fault"))
    if old is None or not (old.column("unit") and old.column("fault") and old.column("probability")):
        raise InputError(f"{earlier} is not an earlier diagnosis as `diagnose -o FILE.csv` writes it.")

    def recalled(name: str) -> pd.Series:
        texts = pd.Series(cells.names(old.frame[old.column(name)]), dtype=object).fillna("").map(restored)
        units = pd.Series(cells.names(old.frame[old.column("unit")]), dtype=object).map(str).map(restored).map(key)
        return table["unit"].map(key).map(texts.groupby(units).last())

    was = recalled("fault").fillna(nominal or "")
    new = table["fault"].map(key) != was.map(key)
    if old.column("faults"):  # A second fault is news even if the first still leads, and a change of lead is none.
        now, then = (
            [{*map(key, single_faults(names))} - {""} for names in column]
            for column in (table["faults"], recalled("faults").fillna(""))
        )
        new &= np.array([not (len(a) > 1 and a == b) for a, b in zip(now, then, strict=True)], bool)
        new |= np.array([not a <= b for a, b in zip(now, then, strict=True)], bool)
    if "alert" in table and old.column("alert"):
        new |= table["alert"] & (recalled("alert").map(key) != "true")
    if "suspect_sensor" in table and old.column("suspect_sensor"):
        new |= (table["suspect_sensor"] != "") & (table["suspect_sensor"] != recalled("suspect_sensor"))
    changed = table[new].copy()
    changed.insert(table.columns.get_loc("fault") + 1, "was", was[new])
    return changed.reset_index(drop=True)
