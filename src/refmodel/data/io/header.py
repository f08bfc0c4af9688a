"""Finding a table inside a sheet: the header below any title, and the rows and columns that hold data."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from refmodel import limits
from refmodel.data.io.cells import EMPTY, holds_numbers
from refmodel.errors import InputError, note
from refmodel.names import key, tidy

SEARCHED_ROWS = 100
_TOTAL = r"((grand )?totals?|sum|summe|gesamt|average):?"


def header_score(row: Sequence[str], expected: Collection[str]) -> tuple[int, int, int]:
    """A header has more of the expected names than any other row, or else more different words."""
    words = {key(cell) for cell in row if re.search(r"[^\W\d_]", cell) and not re.fullmatch(r"[\d.,eE+ -]+", cell)}
    return len(words & {key(name) for name in expected}), len(words), len(row) if words else 0


def framed(header: Sequence[object], body: pd.DataFrame) -> pd.DataFrame:
    """Name the columns, and drop what is not data. A column without a name is named ''."""
    limits.at_most(len(header), limits.COLUMNS, "columns", "Keep the columns that matter.")
    body = body.set_axis([tidy(name) for name in header], axis=1)
    seen: dict[str, str] = {}
    for name in filter(None, body.columns):
        if key(name) in seen:
            raise InputError(f"the header has both {seen[key(name)]!r} and {name!r}. Rename or remove one.")
        seen[key(name)] = name
    spare = _rows_where(body, _blank) | _rows_where(body, _repeats_header)
    body = body[~spare] if spare.any() else body
    if len(body) > 1 and _is_total(body):
        note(f"Row {body.index[-1]} sums up the others, and is left out.")
        body = body.iloc[:-1]
    kept = [bool(name) or not _blank(cells).all() for name, cells in body.items()]
    return body if all(kept) else body.loc[:, kept]


def without_units(body: pd.DataFrame) -> pd.DataFrame:
    if _starts_with_units(body):
        note(f"Row {body.index[0]} holds text above numbers, and is taken as their units.")
        return body.iloc[1:]
    return body


def _is_total(body: pd.DataFrame) -> bool:
    """Whether the last row starts with such a word, in a column where no other row has it."""
    at, word = next(((at, key(cell)) for at, cell in enumerate(body.iloc[-1]) if pd.notna(cell) and key(cell)), (0, ""))
    return bool(re.fullmatch(_TOTAL, word)) and (body.iloc[:, at] == body.iloc[-1, at]).sum() == 1


def _blank(cells: pd.Series) -> np.ndarray:
    if not pd.api.types.is_string_dtype(cells.dtype):
        return cells.isna().to_numpy()
    return (cells.astype("string[pyarrow]").fillna("").str.strip() == "").to_numpy(bool)


def _repeats_header(cells: pd.Series) -> np.ndarray:
    if not pd.api.types.is_string_dtype(cells.dtype):
        return np.zeros(len(cells), bool)
    return (cells == cells.name).to_numpy(bool, na_value=False)


def _rows_where(body: pd.DataFrame, test: Callable[[pd.Series], np.ndarray]) -> np.ndarray:
    """The rows whose every cell passes. Later columns are only read where earlier ones passed."""
    rows = np.arange(len(body))
    for _, cells in body.items():
        rows = rows[test(cells if len(rows) == len(body) else cells.iloc[rows])]
        if not len(rows):
            break
    passed = np.zeros(len(body), bool)
    passed[rows] = True
    return passed


def _starts_with_units(body: pd.DataFrame) -> bool:
    if len(body) < 2:
        return False
    first = [key(cell) for cell in body.iloc[0]]
    if any(re.fullmatch(r"[+-]?[\d.,]+(e[+-]?\d+)?", cell) for cell in first):
        return False
    below = (body.iloc[1:50, at] for at, cell in enumerate(first) if cell not in EMPTY)
    return sum(holds_numbers(cells) and not _blank(cells).all() for cells in below) >= 2
