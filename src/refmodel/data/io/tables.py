"""Reading a table from any supported file."""

import csv
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from refmodel import limits
from refmodel.data.io import cells, dates, delimited, folders
from refmodel.data.io.header import framed, without_units
from refmodel.data.io.joining import joined
from refmodel.data.io.text import decoded
from refmodel.data.io.workbooks import read_workbook
from refmodel.errors import CellError, EmptyTable, InputError, located
from refmodel.files import PathLike
from refmodel.names import choose, find, key, listing

Source: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame
SHEET, FILE = "sheet", "file"  # The columns that say where each row of a joined table is from.


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # Indexed by row number in the file. If joined from several parts, by the part first.
    name: str
    kind: str = "table"  # Or "arff" or "cmapss".
    origins: tuple[str, ...] = ()  # Columns that come from the names of sheets, files or folders.
    date_order: str | None = None  # One of `dates.ORDERS`, for dates that do not show it.

    @cached_property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns.tolist() if name]

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {key(name): name for name in reversed(self.columns)} | {name: name for name in self.columns}

    def column(self, *spellings: str) -> str | None:
        return next(
            filter(None, (self._by_spelling.get(name) or self._by_spelling.get(key(name)) for name in spellings)), None
        )

    def numbers(self, column: str) -> np.ndarray:
        return cells.numbers(self.frame[column], self._decimal_mark)

    def times(self, column: str) -> dates.Times:
        return dates.times(self.frame[column], self.date_order)

    @cached_property
    def _decimal_mark(self) -> str | None:
        sample = self.frame.iloc[:: self.frame.size // 20_000 + 1].select_dtypes(["string", "object"])
        return cells.decimal_mark(pd.Series(sample.to_numpy().ravel()))


class TableForm(NamedTuple):
    """What the user says of how all their tables are written."""

    encoding: str | None = None
    dates: str | None = None

    def read(self, source: "Source | Table", expected: Collection[str], may_be_empty: bool = False) -> Table:
        order = self.dates and choose(self.dates, dates.ORDERS, "order of dates")
        if not isinstance(source, Table):
            source = read_table(source, expected, self.encoding, may_be_empty=may_be_empty)
        return replace(source, date_order=order)


def read_table(
    source: Source,
    expected: Collection[str] = (),
    encoding: str | None = None,
    *,
    units_row: bool = True,
    may_be_empty: bool = False,
) -> Table:
    """`expected` holds names likely to be in the header, which help to tell it from a title.

    With `units_row`, a first row of text above numbers is left out.
    """
    if isinstance(source, pd.DataFrame):
        frame = _typed(source)
        table = Table(without_units(frame) if units_row else frame, "the table")
    elif isinstance(source, str | os.PathLike) and not Path(source).is_dir():
        table = read_file(source, expected, encoding, units_row=units_row)
    else:
        table = join_tables(
            _parts(source, expected, encoding), str(source) if isinstance(source, str | os.PathLike) else ""
        )
    if table.frame.empty and not may_be_empty:
        raise EmptyTable("there are no rows below the header. Is this the right file?", table.name)
    return table


def _parts(source: PathLike | Sequence[PathLike], expected: Collection[str], encoding: str | None) -> list[Table]:
    if isinstance(source, str | os.PathLike):
        return [read_file(path, expected, encoding, source) for path in folders.table_files(source)]
    if not source:
        raise InputError("no file is named.")
    return [read_table(path, expected, encoding, may_be_empty=True) for path in source]


def join_tables(tables: Sequence[Table], name: str = "", columns: list[str] | None = None) -> Table:
    """`columns` are those of a larger table that these belong to."""
    parts: dict[str, pd.DataFrame] = {}
    for table in tables:
        frame = (
            table.frame if table.column(FILE) else table.frame.assign(**{FILE: Path(table.name).name.partition(".")[0]})
        )
        if frame.index.nlevels > 1:
            parts |= {f"{table.name}, {sheet}": rows.droplevel(0) for sheet, rows in frame.groupby(level=0, sort=False)}
        else:
            parts[table.name] = frame
    origins = {own for table in tables for own in (*table.origins, *[FILE] * (not table.column(FILE)))}
    name = name or listing((table.name for table in tables), 2)
    return Table(joined(parts, columns), name, tables[0].kind, tuple(sorted(origins)))


def read_file(
    path: PathLike,
    expected: Collection[str],
    encoding: str | None,
    folder: PathLike | None = None,
    units_row: bool = True,
) -> Table:
    """As a part of `folder`, it gains the columns that its subfolders name."""
    with located(path), _readable():
        sheets, kind = _sheets(Path(path), expected, encoding, in_folder=folder is not None)
        sheets = {name: without_units(frame) if units_row else frame for name, frame in sheets.items()}
        frame, origins = next(iter(sheets.values())), {}
        if len(sheets) > 1 or (any(sheets) and find(SHEET, expected)):
            frame = joined({f"sheet {name}": own for name, own in sheets.items()})
            origins[SHEET] = frame.index.get_level_values(0).str.removeprefix("sheet ")
    origins |= {} if folder is None else folders.partition(Path(path), folder)
    origins = {name: values for name, values in origins.items() if not find(name, frame.columns)}
    return Table(frame.assign(**origins), str(path), kind, tuple(origins))


def _sheets(
    path: Path, expected: Collection[str], encoding: str | None, in_folder: bool
) -> tuple[dict[str, pd.DataFrame], str]:
    """By name, which is empty unless the file is a workbook; and the kind of table."""
    content, ending = _content(path), folders.ending(path)
    if ending in (".parquet", ".pq") or (in_folder and not ending):
        return {"": _parquet(content)}, "table"
    if ending in (".xlsx", ".xlsm"):
        return read_workbook(content, expected, path), "table"
    text = decoded(content, encoding, path)
    del content
    if not text or text.isspace():
        raise InputError("the file is empty.")
    if ending == ".arff":
        from refmodel.data.io.arff_files import read_arff

        return {"": _typed(read_arff(text))}, "arff"
    if delimited.is_cmapss(text):
        return {"": delimited.read_cmapss(text)}, "cmapss"
    return {"": delimited.read_delimited(text, expected)}, "table"


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    except (OSError, EOFError, ValueError, zlib.error, csv.Error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"cannot be read: {str(error).strip()[:200]}. Is it cut off or damaged?") from None


def read_numbers(path: PathLike) -> np.ndarray:
    """A file with one number per line."""
    with located(path), _readable():
        lines = pd.Series(decoded(_content(Path(path)), None, path).splitlines(), name="remaining life", dtype=object)
        values = cells.numbers(lines.set_axis(lines.index + 1))
    return values[~np.isnan(values)]


def _content(path: Path) -> bytes:
    limits.at_most(path.stat().st_size, limits.TABLE_BYTES, "bytes", limits.SPLIT_THE_TABLE)
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    with gzip.open(path) as stream:
        limits.at_most(
            stream.seek(limits.TABLE_BYTES + 1), limits.TABLE_BYTES, "bytes unpacked", limits.SPLIT_THE_TABLE
        )
        stream.seek(0)
        return stream.read()


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    # Dask and Arrow keep an index that has no name under one such as __null_dask_index__.
    frame = frame.drop(columns=[name for name in frame.columns if re.fullmatch(r"__\w+__", str(name))])
    return framed(list(frame.columns), frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _parquet(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
    cell_count = file.metadata.num_rows * file.metadata.num_columns
    limits.at_most(cell_count, limits.TABLE_BYTES // 4, "cells", limits.SPLIT_THE_TABLE)
    if nested := [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]:
        raise CellError(f"column {nested[0]!r} holds lists or records. Keep one value per cell.")
    return _typed(file.read().to_pandas())
