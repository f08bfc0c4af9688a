"""Dates, as days since 1970."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from refmodel.data.io.cells import EMPTY, refuse
from refmodel.names import key

# Where the year, month and day stand.
ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
SERIAL_DAYS = 20_000, 80_000  # As a spreadsheet counts them: from 1954 to 2119.
_SERIAL_1970 = 25_569
_THREE_NUMBERS = r"^(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d?)\b(.*)"
_ZONE = r"(?i)(:\d\d(?:\.\d+)?)\s*(?:z|utc|gmt|(?:utc|gmt)?([+-])(\d\d):?(\d\d)?)$"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = r"\d{4}[./-]\d\d?[./-]\d|\d\d?[./-]\d\d?[./-]\d\d(?:\d\d)?\b" rf"|\d.*{_MONTH}.*\d\d|{_MONTH}.*\d{{4}}"
_FAR_LONGER = 10  # A reading of two-digit years that spreads the dates this much more than another is wrong.


class Times(NamedTuple):
    local: np.ndarray  # As the clock on the spot showed. NaN for an empty cell.
    zone: np.ndarray | None  # The days by which that clock is ahead of UTC, if the cells say.


def holds_dates(cells: pd.Series) -> bool:
    text = cells.dropna().iloc[:: len(cells) // 200 + 1].astype(str).str.strip()
    text = text[~text.str.lower().isin(EMPTY)]
    if text.empty:
        return False
    return _as_numbers(text, cells.name) is not None or bool(text.str.match(f"(?:{_DATE})", case=False).mean() > 0.5)


def times(cells: pd.Series, order: str | None = None) -> Times:
    """`order` is one of `ORDERS`."""
    if types.is_datetime64_any_dtype(cells):
        local = _days(cells.dt.tz_localize(None))
        return Times(local, None if cells.dt.tz is None else np.nan_to_num(local - _days(cells.dt.tz_convert(None))))
    codes, found = pd.factorize(cells.astype("string").fillna("").str.strip())
    text = pd.Series(found, dtype=object)
    text[text.str.lower().isin(EMPTY)] = ""
    zones = text.str.extract(_ZONE)
    if (days := _as_numbers(text, cells.name)) is None:
        text = _in_iso_order(text.str.replace(_ZONE, r"\1", regex=True), order, cells, codes)
        days = _days(pd.to_datetime(text, format="mixed", errors="coerce", utc=True).dt.tz_localize(None))
    if (wrong := np.isnan(days) & (text != "").to_numpy()).any():
        refuse(cells, wrong[codes], "is not a date. Write it as 2026-03-31.")
    hours, minutes = (zones[at].astype(float).fillna(0).to_numpy() for at in (2, 3))
    zone = np.where(zones[1] == "-", -1, 1) * (hours + minutes / 60) / 24
    return Times(days[codes], zone[codes] if zones[0].notna().any() else None)


def in_utc(local: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """To the millisecond, so that one moment is the same number in any zone."""
    return np.round((local - zone) * 86_400_000) / 86_400_000


def _days(moments: pd.Series) -> np.ndarray:
    return (moments.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "D")


def _as_numbers(text: pd.Series, name: object) -> np.ndarray | None:
    """Under a name that says date: a spreadsheet's serial days, or numbers such as 20260331."""
    if "date" not in key(name):
        return None
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if numbers[text != ""].between(*SERIAL_DAYS).all():
        return numbers.to_numpy() - _SERIAL_1970
    if numbers[text != ""].between(19_500_101, 21_191_231).all():
        return _days(pd.to_datetime(numbers.map("{:.0f}".format), format="%Y%m%d", errors="coerce"))
    return None


def _in_iso_order(text: pd.Series, order: str | None, cells: pd.Series, codes: np.ndarray) -> pd.Series:
    """With dates such as 03/02/26 respelt, in the one order that all of them allow."""
    parts = text.str.extract(_THREE_NUMBERS).dropna()
    if parts.empty:
        return text
    numbers = parts[[0, 1, 2]].astype(int).to_numpy()
    readings = {name: _read(numbers[:, at]) for name, at in ORDERS.items() if order in (None, name)}
    if order is None and text[parts.index].str.match(r"\d+\.").any():  # Nobody writes the month first with points.
        del readings["month-first"]
    failures = {name: own.isna().sum() for name, own in readings.items()}
    best = min(failures, key=failures.__getitem__)

    def complain(wrong: pd.Series, complaint: str) -> None:
        refuse(cells, np.isin(codes, parts.index[wrong]), complaint)

    if failures[best]:
        complain(readings[best].isna(), f"is no date, if read {best} like the others. Write it as 2026-03-31.")
    possible = {name: own for name, own in readings.items() if not failures[name]}
    spans = {name: own.max() - own.min() for name, own in possible.items()}
    if len(spans) > 1 and "year-first" in spans:
        by_year, others = spans.pop("year-first"), min(spans.values())
        if others > _FAR_LONGER * by_year:
            possible = {"year-first": possible["year-first"]}
        elif by_year > _FAR_LONGER * others:
            del possible["year-first"]
    chosen, *rivals = possible.values()
    for rival in (rival for rival in rivals if not rival.equals(chosen)):
        complain(rival != chosen, f"can be read in several ways. Say which with --dates {' or '.join(possible)}.")
    return text.mask(text.index.isin(parts.index), chosen.dt.strftime("%Y-%m-%d").set_axis(parts.index) + parts[3])


def _read(numbers: np.ndarray) -> pd.Series:
    """From rows x (year, month, day). NaT where there is no such day."""
    year, month, day = numbers.T
    year = np.select([year < 70, year < 100], [year + 2000, year + 1900], year)
    return pd.to_datetime(
        pd.DataFrame({"year": year, "month": month, "day": np.where(day > 31, 0, day)}), errors="coerce"
    )


def as_text(stamps: np.ndarray) -> np.ndarray:
    """Empty where there is no date."""
    known = np.isfinite(stamps)
    seconds = np.round(np.where(known, stamps, 0) * 86_400)
    moments = seconds.astype("datetime64[s]")
    return np.where(
        known, np.where(seconds % 86_400, np.datetime_as_string(moments), np.datetime_as_string(moments, "D")), ""
    )
