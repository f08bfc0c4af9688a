"""Which files of a folder make up its table."""

from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from refmodel.errors import InputError, note
from refmodel.files import PathLike
from refmodel.names import listing

# The first kind that a folder holds is its table. Hive's Parquet files have no ending.
_KINDS = ((".parquet", ".pq"), (".csv", ".tsv", ".xlsx", ".xlsm"), (".txt", ".arff"), ("",))
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table_files(folder: PathLike) -> list[Path]:
    """As Arrow lists a data set: without what is hidden or unfinished, such as `_temporary`, and Excel's locks."""
    from pyarrow import dataset

    listed = dataset.dataset(Path(folder).resolve(), pa.schema([]), "parquet", ignore_prefixes=[".", "_", "~$"]).files
    paths = sorted(map(Path, listed))
    for kind in _KINDS:
        if found := [path for path in paths if ending(path) in kind and path.stat().st_size]:
            if others := sorted({*paths} - {*found}):
                note(f"Left out of {folder}, as empty or of another kind: {listing(path.name for path in others)}.")
            return found
    raise InputError("there is no table in this folder. Name a table, or a folder of them.", folder)


def partition(path: Path, folder: PathLike) -> dict[str, str | None]:
    """The columns that Spark, Arrow and pandas keep in the names of subfolders, as in unit=007/part.parquet.

    They stay text, since Arrow would make 7 of 007.
    """
    pairs = (name.split("=", 1) for name in path.parent.relative_to(Path(folder).resolve()).parts if "=" in name)
    return {name: None if value == _NULL_PARTITION else unquote(value) for name, value in pairs}
