"""Updating a diagnosis with new flights alone, from a state file that holds each engine's running values."""

import hashlib
import json
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from refmodel import files, limits
from refmodel.data.fleet import Fleet
from refmodel.data.parts import Parts
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.models import archive
from refmodel.models.roles import Roles
from refmodel.names import key
from refmodel.pipeline.diagnosis import Panel, Question, arranged, judge, pieces
from refmodel.pipeline.model import FleetModel

_STAGES = ("diagnosis", "handoff", "forecast")


@dataclass
class FleetState:
    """Arrays and rows are in the order of `latest`, which holds each engine's last result."""

    owner: str = ""
    latest: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"unit": []}))
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @staticmethod
    def load(path: files.PathLike) -> "FleetState":
        """A file that does not exist yet is an empty state."""
        if not Path(path).exists():
            return FleetState()
        try:
            size = sum(member.file_size for member in zipfile.ZipFile(path).infolist())
            limits.at_most(
                size,
                limits.ARCHIVE_BYTES,
                f"bytes unpacked from {path}",
                "Keep one state per part of the fleet.",
            )
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] > archive.FORMAT:
                raise InputError(f"{path} has format {header['format']}, from a newer version. Upgrade refmodel.")
            return FleetState(header["owner"], pd.DataFrame(header["latest"]), arrays)
        except InputError:
            raise
        except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error):
            raise archive.damaged(path, "state file") from None

    def save(self, path: files.PathLike) -> None:
        header = json.dumps({"format": archive.FORMAT, "owner": self.owner, "latest": self.latest.to_dict("list")})
        with files.replacing(path) as draft, draft.open("wb") as stream:
            np.savez(stream, header=np.frombuffer(header.encode(), np.uint8), **self.arrays)  # type: ignore[arg-type]

    def update(self, fleet: Fleet, model: FleetModel, **question: Any) -> pd.DataFrame:
        """Take the flights not yet seen. Returns every engine's latest result, or those flights' with `each_flight`."""
        return self.ask(Parts.of(fleet), Panel((model,)), Question(**question))

    def ask(self, parts: Parts, panel: Panel, question: Question) -> pd.DataFrame:
        if not (parts.roles.unit and parts.roles.cycle):
            raise InputError("a state follows engines from flight to flight, so it needs --unit and --cycle.")
        tables = [table for load in parts.loaders for table in self._take_new(load(), panel.models[0], question)]
        table = pd.concat(tables or [self.latest[:0]]) if question.each_flight else self.latest
        return arranged(table, panel.nominal(question.method), question)

    def _take_new(self, fleet: Fleet, model: FleetModel, question: Question) -> list[pd.DataFrame]:
        owner = _fingerprint(model, question, fleet.dated)
        if self.owner not in ("", owner):
            raise InputError(
                "this state was made with another model or other options. Remove it, and give all flights once."
            )
        self.owner = owner
        seen = self._recalled("stamp", self._slots(fleet), -np.inf)
        fresh = fleet.take(fleet.stamp > seen[fleet.engine])
        return (
            [self._absorb(fresh.take(rows), model, question) for rows in pieces(model, fresh, question)]
            if len(fresh)
            else []
        )

    def _slots(self, fleet: Fleet) -> np.ndarray:
        return pd.Index([*map(key, self.latest["unit"])], dtype=object).get_indexer([*map(key, fleet.units)])

    def _recalled(self, name: str, slots: np.ndarray, default: float) -> np.ndarray:
        return (
            np.where(slots >= 0, self.arrays[name][slots], default)
            if name in self.arrays
            else np.full(len(slots), default)
        )

    def _absorb(self, fleet: Fleet, model: FleetModel, question: Question) -> pd.DataFrame:
        slots, ends = self._slots(fleet), fleet.engines.ends
        if fleet.dated:
            fleet = replace(fleet, cycle=self._recalled("cycle", slots, 0)[fleet.engine] + fleet.engines.position + 1)
        memory = {stage: Memory(known=slots >= 0) for stage in _STAGES}
        for name, values in self.arrays.items():
            stage, _, quantity = name.partition(":")
            if quantity:
                memory[stage].before[quantity] = values[slots]
        table = judge(model, fleet, question, memory)
        after = {f"{stage}:{name}": values for stage in _STAGES for name, values in memory[stage].after.items()}
        after |= {"stamp": fleet.stamp[ends], "cycle": fleet.cycle[ends]}
        kept = np.setdiff1d(np.arange(len(self.latest)), slots)
        self.arrays = {n: np.concatenate([self.arrays[n][kept], v]) if len(kept) else v for n, v in after.items()}
        last = table.iloc[ends] if question.each_flight else table
        self.latest = pd.concat([self.latest.iloc[kept], last] if len(kept) else [last], ignore_index=True)
        return table


def _fingerprint(model: FleetModel, question: Question, dated: bool) -> str:
    members = model.forecaster.members if model.forecaster else ()
    bare = replace(model, forecaster=None, roles=Roles())
    asked = repr((replace(question, fault="all", each_flight=False), dated)).encode()
    return hashlib.sha256(b"".join([TypeAdapter(FleetModel).dump_json(bare), asked, *members])).hexdigest()
