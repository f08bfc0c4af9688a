"""One table from several sheets or files."""

from collections.abc import Collection, Mapping

import pandas as pd

from refmodel.errors import InputError, note
from refmodel.names import key, listing


def all_columns(headers: Mapping[str, Collection[str]]) -> list[str]:
    """Of all parts, each in its first spelling. A part that lacks some is reported."""
    keys = {part: {key(name) for name in header} for part, header in headers.items()}
    spelling: dict[str, str] = {}
    for name in (name for header in headers.values() for name in header if name):
        spelling.setdefault(key(name), name)
    widest = max(keys, key=lambda part: len(keys[part]))
    for part, own in keys.items():
        if len(own & keys[widest]) <= len(keys[widest]) / 2:
            raise InputError(f"{part} has other columns than {widest}. Keep the flights apart from other tables.")
    lacking: dict[tuple[str, ...], list[str]] = {}
    for known, name in spelling.items():
        if parts := tuple(part for part, own in keys.items() if known not in own):
            lacking.setdefault(parts, []).append(name)
    for parts, names in lacking.items():
        note(f"{listing(parts, 4)}: no column {listing(names)}, so those cells count as empty.")
    return list(spelling.values())


def joined(parts: Mapping[str, pd.DataFrame], columns: list[str] | None = None) -> pd.DataFrame:
    """Indexed by part and row. `columns` are those of a larger table that these parts belong to."""
    columns = columns or all_columns({name: part.columns for name, part in parts.items()})
    spelling = {key(name): name for name in columns}
    filled = {name: part for name, part in parts.items() if len(part)} or parts
    respelt = {
        name: part.loc[:, part.columns != ""].rename(columns=lambda column: spelling[key(column)])
        for name, part in filled.items()
    }
    return pd.concat(respelt).reindex(columns=columns)
