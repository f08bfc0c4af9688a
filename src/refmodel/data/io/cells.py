"""What a column's cells mean: numbers or names. A column's index is its row numbers, for messages."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from refmodel.errors import CellError, InputError
from refmodel.names import key, tidy

EMPTY = {"", "?", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "<na>", "nan", "null"}
# A spreadsheet's errors. In a workbook they are gaps, so they are in its exports too.
ERRORS = {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#nv", "#wert!"}
EMPTY |= ERRORS
_DIGITS = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:[{mark} ']\d{{3}})+"
_WITH_POINT = rf"{_DIGITS}|[+-]?inf(?:inity)?|{_GROUPED.format(mark=',')}(?:\.\d*)?"
_WITH_COMMA = rf"{_DIGITS.replace('.', ',')}|[+-]?inf(?:inity)?|{_GROUPED.format(mark='.')}(?:,\d*)?"
_NOT_A_NUMBER = "Correct it or empty the cell. If the column holds categories, name it in --categorical."
_NUMERIC_SHARE = 0.3  # Of a column's cells that, being numbers, make the others strays.


def row_name(label: object) -> str:
    """From its label in a table's index."""
    return f"row {label[1]} of {label[0]}" if isinstance(label, tuple) else f"row {label}"


def refuse(cells: pd.Series, wrong: np.ndarray, complaint: str) -> NoReturn:
    at = int(np.argmax(wrong))
    value = cells.iloc[at]
    shown = "the empty cell" if pd.isna(value) or value == "" else repr(str(value)[:60])
    raise CellError(f"{row_name(cells.index[at])}, column {cells.name!r}: {shown} {complaint}")


def _plain(cells: pd.Series) -> pd.Series:
    text = cells.astype("string[pyarrow]").fillna("").str.strip().str.lower()
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace("\u2212", "-")
    return text


def _matches(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.fullmatch(f"(?:{pattern})").to_numpy(bool)


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark that some cells demand, if no cell demands the other."""
    text = _plain(cells)
    point, comma = _matches(text, _WITH_POINT), _matches(text, _WITH_COMMA)
    needs = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return needs[0] if len(needs) == 1 else None


def holds_numbers(cells: pd.Series) -> bool:
    if isinstance(cells.dtype, pd.CategoricalDtype) or types.is_bool_dtype(cells):
        return False
    if types.is_numeric_dtype(cells):
        return True
    text = _plain(cells.iloc[:: len(cells) // 2000 + 1])
    text = text[~text.isin(EMPTY)]
    return text.empty or bool(_matches(text, f"{_WITH_POINT}|{_WITH_COMMA}").mean() >= _NUMERIC_SHARE)


def numbers(cells: pd.Series, table_mark: str | None = None, remedy: str = _NOT_A_NUMBER) -> np.ndarray:
    """Floats, with NaN for an empty cell. `table_mark` settles a column such as 1,234 that reads both ways."""
    if types.is_complex_dtype(cells):
        raise InputError(f"Complex data not supported, in column {cells.name!r}.")
    values = (
        cells.to_numpy(float, na_value=np.nan) if types.is_numeric_dtype(cells) else _parsed(cells, table_mark, remedy)
    )
    if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > 1e100:
        refuse(cells, np.abs(values) > 1e100, "is infinite, or as good as. Correct it, or empty the cell.")
    return values


def _floats(text: pd.Series) -> np.ndarray:
    return np.asarray(pa.array(text).cast(pa.float64()))


def _parsed(cells: pd.Series, table_mark: str | None, remedy: str) -> np.ndarray:
    if table_mark != ",":
        try:
            text = cells.astype("string[pyarrow]")
            return _floats(text.mask(text == ""))
        except pa.ArrowInvalid:
            pass
    text = _plain(cells)
    empty = text.isin(EMPTY).to_numpy()
    point = _matches(text, _WITH_POINT) | empty
    comma = _matches(text, _WITH_COMMA) | empty
    if not (point | comma).all():
        refuse(cells, ~(point | comma), f"is not a number. {remedy}")
    if not (point.all() or comma.all()):
        refuse(cells, ~point if point.sum() >= comma.sum() else ~comma, "mixes decimal marks with its column.")
    if point.all() and comma.all() and table_mark is None and _matches(text, ".*,.*").any():
        refuse(cells, _matches(text, ".*,.*"), "may have a decimal or a thousands comma. Save it with neither.")
    if not point.all() or (comma.all() and table_mark == ","):
        text = text.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
    return _floats(text.str.replace(r"[, '+]", "", regex=True).mask(empty))


def names(cells: pd.Series) -> pd.Categorical:
    """Categories in which spellings of one name are merged, under the most common one. `007` stays `007`."""
    codes, found = pd.factorize(cells)
    texts = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", tidy(value)) for value in found.tolist()]
    keys = [key(text) for text in texts]
    spelling: dict[str, str] = {}
    for index in np.argsort(-np.bincount(codes + 1, minlength=len(texts) + 1)[1:], kind="stable"):
        if keys[index] not in EMPTY:
            spelling.setdefault(keys[index], texts[index])
    position = {name: at for at, name in enumerate(sorted(spelling, key=_natural))}
    recode = np.array([*(position.get(name, -1) for name in keys), -1])
    return pd.Categorical.from_codes(recode[codes], pd.Index([spelling[name] for name in position], dtype=object))


def _natural(text: str) -> list[object]:
    """Engine 2 sorts before engine 10."""
    parts = re.split(r"([0-9]{1,30})", text)
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], text]


def flags(cells: pd.Series) -> np.ndarray:
    meaning = dict.fromkeys(("1", "true", "yes", "y", "x", "failed"), True)
    meaning |= dict.fromkeys(("0", "false", "no", "n"), False)
    column = names(cells)
    values = np.array([*(meaning.get(key(text), -1) for text in column.categories), 0])[column.codes]
    if (values < 0).any():
        refuse(cells, values < 0, "is neither true nor false. Use true/false, yes/no or 1/0.")
    return values > 0


def feature_column(name: str, cells: pd.Series) -> np.ndarray | pd.Categorical:
    """A column as evidence: numbers if it holds them, and otherwise categories."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array
    return numbers(cells.rename(name)) if holds_numbers(cells) else names(cells)
