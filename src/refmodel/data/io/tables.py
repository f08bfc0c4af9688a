"""Reading a table from any supported file."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from refmodel import limits
from refmodel.data.io import cells, delimited
from refmodel.data.io.header import framed, without_units
from refmodel.data.io.workbooks import read_workbook
from refmodel.errors import CellError, InputError, located
from refmodel.files import PathLike
from refmodel.names import choose, find, key

Source: TypeAlias = PathLike | pd.DataFrame


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # Indexed by row number in the file.
    name: str
    kind: str = "table"  # Or "arff" or "cmapss".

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

    @cached_property
    def _decimal_mark(self) -> str | None:
        sample = self.frame.iloc[:: self.frame.size // 20_000 + 1].select_dtypes(["string", "object"])
        return cells.decimal_mark(pd.Series(sample.to_numpy().ravel()))


def read_table(
    source: Source, expected: Collection[str] = (), encoding: str = "utf-8", units_row: bool = True
) -> Table:
    """`expected` holds names likely to be in the header, which help to tell it from a title.

    With `units_row`, a first row of text above numbers is left out.
    """
    if isinstance(source, pd.DataFrame):
        frame, kind, name = _typed(source), "table", "the table"
    else:
        with located(source), _readable(encoding):
            frame, kind, name = *_read(Path(source), expected, encoding), str(source)
    return Table(without_units(frame) if units_row else frame, name, kind)


@contextmanager
def _readable(encoding: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        remedy = "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        raise InputError(f"this is not {encoding} text ({error}). {remedy}") from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    except (
        OSError,
        EOFError,
        ValueError,
        zlib.error,
        csv.Error,
        zipfile.BadZipFile,
        pa.ArrowException,
    ) as error:
        raise InputError(f"cannot be read: {str(error).strip()[:200]}. Is it cut off or damaged?") from None


def read_numbers(path: PathLike) -> np.ndarray:
    """A file with one number per line."""
    with located(path), _readable("utf-8"):
        lines = pd.Series(_content(Path(path)).decode("utf-8-sig").splitlines(), name="remaining life", dtype=object)
        values = cells.numbers(lines.set_axis(lines.index + 1))
    return values[~np.isnan(values)]


def parquet_files(folder: PathLike) -> list[Path]:
    found = sorted(path for path in Path(folder).rglob("[!._]*") if path.suffix.lower() == ".parquet")
    if not found:
        raise InputError("there is no Parquet file at this path. Name a table, or a folder of them.", folder)
    return found


def parquet_column(path: Path, name: str) -> pd.Series:
    import pyarrow.parquet

    with located(path), _readable("utf-8"):
        file, partition = pyarrow.parquet.ParquetFile(path), _partition(path)
        if (found := find(name, partition)) and not find(name, file.schema_arrow.names):
            return pd.Series([partition[found]])
        return file.read([choose(name, file.schema_arrow.names, "column")]).column(0).unique().to_pandas()


def _read(path: Path, expected: Collection[str], encoding: str) -> tuple[pd.DataFrame, str]:
    if path.is_dir():
        return _typed(pd.concat(_read(part, expected, encoding)[0] for part in parquet_files(path))), "table"
    content = _content(path)
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending == ".parquet":
        frame = _parquet(content)
        return frame.assign(**{n: v for n, v in _partition(path).items() if not find(n, frame.columns)}), "table"
    if ending in (".xlsx", ".xlsm"):
        return read_workbook(content, expected), "table"
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    del content
    if not text or text.isspace():
        raise InputError("the file is empty.")
    if ending == ".arff":
        return _arff(text), "arff"
    if delimited.is_cmapss(text):
        return delimited.read_cmapss(text), "cmapss"
    return delimited.read_delimited(text, expected), "table"


def _partition(path: Path) -> dict[str, str]:
    """The columns that Spark, Arrow and pandas keep in folder names, as in unit=007/part.parquet."""
    pairs = (folder.name.split("=", 1) for folder in takewhile(lambda folder: "=" in folder.name, path.parents))
    return {name: unquote(value) for name, value in pairs}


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
    return framed(list(frame.columns), frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _parquet(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
    limits.at_most(
        file.metadata.num_rows * file.metadata.num_columns, limits.TABLE_BYTES // 4, "cells", limits.SPLIT_THE_TABLE
    )
    frame = file.read().to_pandas()
    nested = [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]
    if nested:
        raise CellError(f"column {nested[0]!r} holds lists or records. Keep one value per cell.")
    return _typed(frame)


def _arff(text: str) -> pd.DataFrame:
    import arff

    try:
        content = arff.loads(text)
    except (arff.ArffException, IndexError) as error:
        raise InputError(f"this is not valid ARFF: {error}") from None
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    kinds = {
        name: "category" if isinstance(kind, list) else "string" if kind == "STRING" else float
        for name, kind in content["attributes"]
    }
    return _typed(frame.astype(kinds))
