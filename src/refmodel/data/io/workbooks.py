"""Excel workbooks."""

import io
import zipfile
from collections.abc import Collection
from typing import Any

import pandas as pd

from refmodel import limits
from refmodel.data.io.header import SEARCHED_ROWS, framed, header_score
from refmodel.errors import InputError, note
from refmodel.names import key, listing

_SAME_TABLE = 0.8  # Of the columns. Findings beside the flights may share a few.


def read_workbook(content: bytes, expected: Collection[str], name: object) -> dict[str, pd.DataFrame]:
    """The visible sheet with the likeliest header, and the others that share it."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    limits.at_most(unpacked, limits.ARCHIVE_BYTES, "bytes unpacked", limits.SPLIT_THE_TABLE)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {title: sheet for title in visible if (sheet := book.get_sheet_by_name(title)).height}
    except CalamineError as error:
        raise ValueError(error) from None
    if not sheets:
        raise InputError("the workbook's visible sheets are empty.")

    def score(place: tuple[int, list[str]]) -> tuple[int, ...]:
        return header_score(place[1], expected)[:2]

    headers = {
        title: max(enumerate(_texts(sheet.to_python(skip_empty_area=False, nrows=SEARCHED_ROWS))), key=score)
        for title, sheet in sheets.items()
    }
    best, frames = {*map(key, max(headers.values(), key=score)[1])} - {""}, {}
    for title, (above, header) in headers.items():
        if len(best & {*map(key, header)}) >= _SAME_TABLE * len(best):
            body = _texts(sheets[title].to_python(skip_empty_area=False)[above + 1 :])
            index = range(above + 2, above + 2 + len(body))
            frames[title] = framed(header, pd.DataFrame(body, index, range(len(header)), dtype="string[pyarrow]"))
    if len(book.sheet_names) > 1:
        rest = listing(title for title in book.sheet_names if title not in frames)
        note(
            f"Sheets read from {name}: {listing(frames, 20)}." + f" Hidden or with another header: {rest}." * bool(rest)
        )
    return frames


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[*map(_cell_text, row)] for row in rows]


def _cell_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
