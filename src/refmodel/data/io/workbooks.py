"""Excel workbooks."""

import io
import zipfile
from collections.abc import Collection

import pandas as pd

from refmodel import limits
from refmodel.data.io.header import SEARCHED_ROWS, framed, header_score
from refmodel.errors import InputError


def read_workbook(content: bytes, expected: Collection[str]) -> pd.DataFrame:
    """The sheet and row that look most like the header."""
    from python_calamine import CalamineError, CalamineWorkbook

    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    limits.at_most(unpacked, limits.ARCHIVE_BYTES, "bytes unpacked", limits.SPLIT_THE_TABLE)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    except CalamineError as error:
        raise ValueError(error) from None
    tops = [(s, s.to_python(skip_empty_area=False, nrows=SEARCHED_ROWS)) for s in sheets if s.height]
    rows = [(sheet, at, [*map(_cell_text, row)]) for sheet, top in tops for at, row in enumerate(top)]
    if not rows:
        raise InputError("the workbook is empty.")
    sheet, above, header = max(rows, key=lambda row: header_score(row[2], expected)[:2])
    body = [[*map(_cell_text, row)] for row in sheet.to_python(skip_empty_area=False)[above + 1 :]]
    index = range(above + 2, above + 2 + len(body))
    return framed(header, pd.DataFrame(body, index, range(len(header)), dtype="string[pyarrow]"))


def _cell_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
