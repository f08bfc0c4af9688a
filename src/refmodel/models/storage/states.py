"""The state file: NumPy's zip of arrays, one of which holds a JSON header."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from refmodel import files
from refmodel.models.storage import archive

# Stored states hash this very text, so it is part of format 1, whatever the options are called in the code.
_OPTIONS = (
    "(Question(method={method!r}, fault='all', each_flight=False, priors={priors!r}, within={within!r}, "
    "alert_budget={alert_budget!r}, strict={strict!r}), {dated!r})"
)


def save(path: files.PathLike, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    text = json.dumps({"format": archive.FORMAT, **header})
    with files.replacing(path) as draft, draft.open("wb") as stream:
        np.savez(stream, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def load(path: files.PathLike) -> tuple[str, dict[str, list[Any]], dict[str, np.ndarray]]:
    """The fingerprint of the state's owner, each engine's latest result by column, and the running values."""
    with archive.opened(path, "state file", "Keep one state per part of the fleet.") as stored:
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(stored.open(name), allow_pickle=False)
            for name in stored.namelist()
        }
        header = json.loads(arrays.pop("header").tobytes())
        archive.check_format(path, header["format"])
        return header["owner"], header["latest"], arrays


def fingerprint(model_json: bytes, members: Sequence[bytes], options: Mapping[str, Any]) -> str:
    """Ties a state to one model, and to the options that its running values depend on."""
    return hashlib.sha256(b"".join([model_json, _OPTIONS.format_map(options).encode(), *members])).hexdigest()
