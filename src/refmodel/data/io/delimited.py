"""CSV, TSV and C-MAPSS text."""

import csv
import io
import re
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from refmodel import limits
from refmodel.data.io.header import SEARCHED_ROWS, framed, header_score
from refmodel.errors import CellError, InputError

CMAPSS_COLUMNS = [
    *("unit", "cycle", "alt", "Mach", "TRA", "T2", "T24", "T30", "T50", "P2", "P15", "P30", "Nf", "Nc"),
    *("epr", "Ps30", "phi", "NRf", "NRc", "BPR", "farB", "htBleed", "Nf_dmd", "PCNfR_dmd", "W31", "W32"),
]


def is_cmapss(text: str) -> bool:
    return bool(re.match(rf"\s*\d+[ \t]+\d+([ \t]+-?[\d.]+){{{len(CMAPSS_COLUMNS) - 2}}}[ \t]*(\r|\n|$)", text))


def read_cmapss(text: str) -> pd.DataFrame:
    frame = pd.read_csv(io.StringIO(text), sep=r"\s+", names=CMAPSS_COLUMNS, skip_blank_lines=False, low_memory=False)
    frame = frame.set_axis(frame.index + 1).dropna(how="all")
    short = frame.iloc[:, -1].isna()
    if short.any():
        raise CellError(f"row {short.idxmax()} has fewer than {frame.shape[1]} numbers. Is the file cut off?")
    return frame


def read_delimited(text: str, expected: Collection[str]) -> pd.DataFrame:
    """Every cell as text, indexed by row number."""
    lines = re.split(r"\r\n|\r|\n", text[: 2**22], maxsplit=SEARCHED_ROWS)[:SEARCHED_ROWS]
    readings = [(*_record(lines, at, mark), mark) for at in range(len(lines)) for mark in ",;\t|"]
    header, below, mark = max(readings, key=lambda reading: header_score(reading[0], expected))
    if not header_score(header, expected)[1]:
        raise InputError("there is no header. Put the columns' names in the first row.")
    limits.at_most(len(header), limits.COLUMNS, "columns", "Keep the columns that matter.")
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    columns = [str(at) for at in range(len(header))]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode() + b"\n"),
        # Rows are numbered only when one thread reads them.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24, skip_rows=below, column_names=columns),
        pyarrow.csv.ParseOptions(
            delimiter=mark, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    )
    body = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    numbers = np.arange(len(body) + len(uneven)) + below + 1
    body.index = numbers[~np.isin(numbers, list(uneven))]
    mended = {at: cells for at, line in uneven.items() if (cells := _mended(at, _cells(line, mark), header))}
    if mended:
        extra = pd.DataFrame(list(mended.values()), list(mended), columns, dtype="string[pyarrow]")
        body = pd.concat([body, extra]).sort_index()
    if len(body) and "\n" in body.iloc[-1, -1] and body.iloc[-1, -1].endswith("\n"):
        raise CellError(f"row {body.index[-1]} opens a quotation mark that never closes. Is the file cut off?")
    return framed(header, body)


def _record(lines: list[str], at: int, mark: str) -> tuple[list[str], int]:
    """The cells that start on this line, and the line after them. A quoted cell may hold line breaks."""
    rest = (line[: csv.field_size_limit() - 1] + "\n" for line in lines[at:])
    reader = csv.reader(rest, delimiter=mark, skipinitialspace=True)
    return next(reader, []), at + reader.line_num


def _cells(line: str, mark: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=mark, skipinitialspace=True), [])


def _mended(number: int, cells: list[str], header: list[str]) -> list[str]:
    """A row that differs from the header only by empty cells at the end, or nothing for a row without data."""
    if not "".join(cells).strip("` \t\x1a"):
        return []
    width = max(at + 1 for at, name in enumerate(header) if name.strip())
    if len(cells) < width or "".join(cells[len(header) :]).strip():
        cause = "Is the file cut off, or is this a footer?" if len(cells) < width else "Is a separator unquoted?"
        raise CellError(f"row {number} has {len(cells)} cells, but the header has {width}. {cause}")
    return [*cells, *[""] * len(header)][: len(header)]
