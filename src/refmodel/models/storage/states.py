"""The state file: NumPy's zip of arrays, one of which holds a JSON header."""

import json
from typing import Any, NamedTuple

import numpy as np

from refmodel import files
from refmodel.models.storage import archive


class StoredState(NamedTuple):
    model: str  # The model's fingerprint. In format 1 it covers the options too.
    options: dict[str, Any] | None  # Those that the running values depend on. None in format 1.
    latest: dict[str, list[Any]]  # Each engine's last result, by column.
    arrays: dict[str, Any]  # The running values.


def save(path: files.PathLike, state: StoredState) -> None:
    header = {"format": archive.FORMAT, "model": state.model, "options": state.options, "latest": state.latest}
    with files.replacing(path) as draft, draft.open("wb") as stream:
        np.savez(stream, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **state.arrays)


def load(path: files.PathLike) -> StoredState:
    with archive.opened(path, "state file", "Keep one state per part of the fleet.") as stored:
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(stored.open(name), allow_pickle=False)
            for name in stored.namelist()
        }
        header = json.loads(arrays.pop("header").tobytes())
        archive.check_format(path, header["format"])
        if header["format"] == 1:
            return StoredState(header["owner"], None, header["latest"], arrays)
        return StoredState(header["model"], header["options"], header["latest"], arrays)
