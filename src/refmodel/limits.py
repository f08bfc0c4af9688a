"""Sizes past which input is refused. docs/tables.md lists them."""

from refmodel.errors import InputError

TABLE_BYTES = 2 * 2**30
ARCHIVE_BYTES = 2**30
YAML_BYTES = 64 * 2**20
YAML_DEPTH = 20
YAML_ALIASED_VALUES = 2_000_000
COLUMNS = 10_000
SENSORS = 2_000
CLASSES = 250
STATES = 254  # A state and the code for a missing value share one byte.
COUNT_CELLS = 2**29
SPLIT_THE_TABLE = "Save the table as a folder of Parquet files, split by engine."


def at_most(size: int, limit: int, what: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{size:,} {what} is past the limit of {limit:,}. {remedy}")
