"""A dependency matrix as a reference model: failure modes down, monitors across."""

from typing import Any

import numpy as np

from refmodel.data.io import cells
from refmodel.data.io.tables import Source, Table, read_table
from refmodel.errors import located
from refmodel.names import key

_TITLES = ("failure_mode", "failure mode", "mode", "fault")
_REMARKS = ("description", "remarks", "remark", "notes", "note", "comments", "comment")
_MARKS = dict.fromkeys(("x", "yes", "y", "true", "\u2713"), "1") | dict.fromkeys(("no", "n", "false"), "0")


def matrix_content(source: Source, prior: float, detection: float, false_alarm: float, encoding: str) -> dict[str, Any]:
    """A mark or 1 is a link, and a number between 0 and 1 is that link's own detection probability."""
    table = read_table(source, _TITLES, encoding)
    title = table.column(*_TITLES)
    first = table.frame[title] if title else table.frame.iloc[:, 0]
    with located(table.name):
        modes = cells.names(first)
        repeated = modes.isna() | np.asarray(first.map(key).duplicated())
        if repeated.any():
            cells.refuse(first, repeated, "must name a failure mode that no other row does.")
        priors = np.full(len(modes), prior)
        if column := table.column("prior"):
            priors = np.where(np.isnan(given := _probabilities(table, column)), prior, given)
        monitors = {}
        for name in table.columns:
            if name not in (first.name, table.column("prior")) and key(name) not in _REMARKS:
                marks = _probabilities(table, name)
                detects = {m: detection if p == 1 else p for m, p in zip(modes, marks.tolist(), strict=True) if p > 0}
                monitors[name] = {"false_alarm": false_alarm, "detects": detects}
    return {
        "failure_modes": {m: {"prior": p} for m, p in zip(modes, priors.tolist(), strict=True)},
        "monitors": monitors,
    }


def _probabilities(table: Table, column: str) -> np.ndarray:
    text = table.frame[column].astype("string").str.strip().str.lower()
    values = cells.numbers(text.mask(text.isin(_MARKS), text.map(_MARKS)))
    if ((values < 0) | (values > 1)).any():
        cells.refuse(table.frame[column], (values < 0) | (values > 1), "must be a mark, or a number from 0 to 1.")
    return values
