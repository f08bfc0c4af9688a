"""Tables as reference models: failure modes down, and monitors or sensors across."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.io import cells
from refmodel.data.io.tables import Source, Table, read_table
from refmodel.errors import InputError, located
from refmodel.models import moves
from refmodel.models.moves import Move
from refmodel.names import key, listing

_TITLES = ("failure_mode", "failure mode", "mode", "fault")
_REMARKS = ("id", "no", "nr", "#", "description", "remarks", "remark", "notes", "note", "comments", "comment")
_MARKS = dict.fromkeys(("x", "yes", "y", "true", "\u2713"), "1") | dict.fromkeys(("no", "n", "false"), "0")


SIGNATURE_KINDS = ("percent", "absolute", "sign")
_OF_THE_MODE = ("prior", "rate", "limit")


def matrix_content(
    source: Source, prior: float, detection: float, false_alarm: float, encoding: str | None
) -> dict[str, Any]:
    """A mark or 1 is a link, and a number between 0 and 1 is that link's own detection probability."""
    table = read_table(source, _TITLES, encoding, units_row=False)
    with located(table.name):
        modes, columns = _modes(table, prior, ("prior",))
        monitors = {}
        for name in columns:
            marks = _probabilities(table, name)
            detects = {m: detection if p == 1 else p for m, p in zip(modes, marks.tolist(), strict=True) if p > 0}
            monitors[name] = {"false_alarm": false_alarm, "detects": detects}
    return {"failure_modes": modes, "monitors": monitors}


def signatures_content(source: Source, kind: str, prior: float, encoding: str | None) -> dict[str, Any]:
    """An empty cell or 0 is a sensor that does not move."""
    if kind not in SIGNATURE_KINDS:
        raise InputError(f"the kind of signature is one of {', '.join(SIGNATURE_KINDS)}; got {kind!r}.")
    table = read_table(source, _TITLES, encoding, units_row=False)
    with located(table.name):
        modes, sensors = _modes(table, prior, _OF_THE_MODE)
        text = table.frame[sensors].astype("string").apply(lambda column: column.str.strip().str.lower())
        dash_falls = _dash_is_a_sign(text)
        for sensor in sensors:
            if (failed := text[sensor].isin(cells.ERRORS).to_numpy()).any():
                cells.refuse(table.frame[sensor], failed, "is an error, and not a change. Write 0 if there is none.")
            for mode, move in zip(modes.values(), _moves(text[sensor], kind, dash_falls), strict=True):
                if move is not None:
                    mode.setdefault("signature", {})[re.sub(r"\s*([(\[]%[)\]]|%)$", "", sensor)] = move
        if still := [name for name, mode in modes.items() if "signature" not in mode]:
            raise InputError(f"no sensor moves for {listing(still)}. Fill in the row, or remove it.")
    return {"failure_modes": modes}


def _modes(table: Table, prior: float, fields: tuple[str, ...]) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Each row's mode with those `fields` that have a column, and the other columns."""
    title = table.column(*_TITLES)
    first = table.frame[title] if title else table.frame.iloc[:, 0]
    if not title and cells.holds_numbers(first) and (cells.numbers(first) % 1).any():
        raise InputError(f"the first column, {first.name!r}, holds numbers. Put the failure modes' names before it.")
    names = cells.names(first)
    repeated = names.isna() | np.asarray(first.map(key).duplicated())
    if repeated.any():
        cells.refuse(first, repeated, "must name a failure mode that no other row does.")
    modes: dict[str, dict[str, Any]] = {name: {"prior": prior} for name in names}
    for field in fields:
        if column := table.column(field):
            values = table.numbers(column) if field == "limit" else _probabilities(table, column)
            for mode, value in zip(modes.values(), values.tolist(), strict=True):
                mode |= {} if np.isnan(value) else {field: value}
    return modes, [name for name in table.columns if name != first.name and key(name) not in (*fields, *_REMARKS)]


def _dash_is_a_sign(text: pd.DataFrame) -> bool:
    """Among numbers a dash is an empty cell, and among signs it is a fall."""
    has_numbers = text.apply(lambda column: column.str.contains("[1-9]")).any(axis=None)
    if text.eq("+").any(axis=None) and text.eq("-").any(axis=None) and has_numbers:
        raise InputError("beside numbers and +, a dash may mean a fall or no change. Write `down`, or leave it empty.")
    return not has_numbers


def _moves(text: pd.Series, kind: str, dash_falls: bool) -> list[Move | None]:
    signs = text.map(moves.SIGNS).astype("string").mask(text.eq("-") & (not dash_falls))
    in_percent = text.str.endswith("%").fillna(False).to_numpy(bool)
    if kind == "absolute" and in_percent.any():
        cells.refuse(text, in_percent, "is a percentage. Give --signatures percent.")
    plain = text.str.removesuffix("%").str.strip().mask(signs.notna() | (text == "-"))
    numbers = cells.numbers(plain, remedy="Write a number, up or down, or leave the cell empty.").tolist()
    spelt: dict[str, Callable[[float], Move]] = {
        "percent": moves.percent,
        "absolute": float,
        "sign": lambda number: moves.UP if number > 0 else moves.DOWN,
    }
    return [
        sign if isinstance(sign, str) else spelt[kind](number) if abs(number) > 0 else None
        for sign, number in zip(signs, numbers, strict=True)
    ]


def _probabilities(table: Table, column: str) -> np.ndarray:
    text = table.frame[column].astype("string").str.strip().str.lower()
    values = cells.numbers(
        text.mask(text.isin(_MARKS), text.map(_MARKS)), remedy="Write a mark, or a number such as 0.01."
    )
    if ((values < 0) | (values > 1)).any():
        cells.refuse(
            table.frame[column],
            (values < 0) | (values > 1),
            "must be a mark, or a number from 0 to 1. For a table of signatures, see `reference import --signatures`.",
        )
    return values
