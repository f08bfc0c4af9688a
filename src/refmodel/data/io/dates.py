"""Dates in place of cycle numbers, as days since 1970."""

import numpy as np
import pandas as pd
from pandas.api import types

from refmodel.data.io.cells import refuse

_DAY_OR_MONTH = r"^(\d{1,2})([./-])(\d{1,2})[./-]\d{2}"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = r"\d{4}[./-]\d\d?[./-]\d|\d\d?[./-]\d\d?[./-]\d\d(?:\d\d)?\b" rf"|\d.*{_MONTH}.*\d\d|{_MONTH}.*\d{{4}}"


def holds_dates(cells: pd.Series) -> bool:
    if types.is_numeric_dtype(cells):
        return False
    text = cells.iloc[:: len(cells) // 200 + 1].dropna().astype(str).str.strip()
    text = text[text != ""]
    return not text.empty and bool(text.str.match(f"(?:{_DATE})", case=False).mean() > 0.5)


def days(cells: pd.Series) -> np.ndarray:
    if types.is_datetime64_any_dtype(cells):
        moments = pd.to_datetime(cells, utc=True)
    else:
        codes, found = pd.factorize(cells.astype("string").fillna("").str.strip())
        moments = _parsed(pd.Series(found), cells, codes).iloc[codes]
    if moments.isna().any():
        refuse(cells, moments.isna().to_numpy(), "is not a date. Write it as 2026-03-31.")
    return (moments.dt.tz_localize(None).to_numpy("datetime64[ms]").astype(np.int64)) / 86_400_000


def _parsed(text: pd.Series, cells: pd.Series, codes: np.ndarray) -> pd.Series:
    parts = text.str.extract(_DAY_OR_MONTH)
    first, second = (parts[at].fillna("0").astype(int).to_numpy() for at in (0, 2))
    day_first = bool((first > 12).any() or (parts[1] == ".").any())
    if day_first and (second > 12).any():
        refuse(cells, (second > 12)[codes], "has the month first, unlike other rows. Write dates as 2026-03-31.")
    if not day_first and not (second > 12).any() and (first != second).any():
        refuse(cells, (first != second)[codes], "may have the day or the month first. Write it as 2026-03-31.")
    pieces = (
        pd.to_datetime(text[chosen], format="mixed", dayfirst=flip, errors="coerce", utc=True).dt.as_unit("ms")
        for chosen, flip in ((first > 0, day_first), (first == 0, False))
    )
    return pd.concat(pieces).sort_index()


def as_text(stamps: np.ndarray) -> np.ndarray:
    moments = np.round(stamps * 86_400).astype("datetime64[s]")
    return np.where(stamps % 1, np.datetime_as_string(moments), np.datetime_as_string(moments, "D"))
