"""Updating a diagnosis with new flights alone, from a state file that holds each engine's running values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from refmodel import files
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.discards import Discards
from refmodel.data.parts import Parts
from refmodel.data.timeline import Memory
from refmodel.errors import DataNote, InputError, muted, note
from refmodel.models.storage import states
from refmodel.names import key, listing
from refmodel.pipeline import state_migration
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.diagnosing import Batch, batches, diagnose_batch
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.life_learning import with_limits
from refmodel.pipeline.results import arranged, decided, needs_attention
from refmodel.pipeline.seen_flights import SeenFlights, Skipped
from refmodel.pipeline.settings import Settings
from refmodel.reasoner.reference.reference_model import ReferenceModel

_START_AFRESH = "Remove it, and give all flights once."
_STAGES = ("indicators", "diagnosis", "handoff", "forecast")


@dataclass
class FleetState:
    """Each engine's running values, so that a daily run needs only the new flights.

    Parameters
    ----------
    fingerprint : Of the model that the state belongs to. Empty until the first update.
    options : The method, priors and strictness that it was made with, and whether its flights go by date.
    latest : Each engine's last result.
    arrays : The running values by name, with a row per engine in the order of `latest`.

    Examples
    --------
    >>> from refmodel import FleetState, Settings, learn, read_fleet, simulate
    >>> flights = simulate(engines=12).flights
    >>> model, state = learn(read_fleet(flights), Settings(remaining_life=False)), FleetState()
    >>> monday = state.update(read_fleet(flights[flights["cycle"] <= 50], like=model.roles), model)
    >>> tuesday = state.update(read_fleet(flights[flights["cycle"] == 51], like=model.roles), model)
    >>> len(tuesday), int(tuesday["cycle"].max())
    (12, 51)
    """

    fingerprint: str = ""
    options: dict[str, Any] | None = None
    latest: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"unit": []}))
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    # What each file that this state was read from or written to was like then.
    _versions: dict[Path, object] = field(default_factory=dict, init=False, repr=False, compare=False)

    @staticmethod
    def load(path: files.PathLike) -> "FleetState":
        """Read a state from `path`. A file that does not exist yet is an empty state."""
        version, state = files.version(path), FleetState()
        if Path(path).exists():
            stored = states.load(path)
            state = FleetState(stored.model, stored.options, pd.DataFrame(stored.latest), stored.arrays)
        state._versions[Path(path).resolve()] = version
        return state

    def save(self, path: files.PathLike) -> None:
        """Write the state to `path`, replacing the file only once the new one is whole.

        It is refused if another run has written the file since this state was read from it.
        """
        stored, place = (
            states.StoredState(self.fingerprint, self.options, self.latest.to_dict("list"), self.arrays),
            Path(path).resolve(),
        )
        with files.locked(path):
            if self._versions.get(place, files.version(path)) != files.version(path):
                raise InputError(
                    "another run has updated this state meanwhile, so this one does not count. Run it again.", path
                )
            states.save(path, stored)
            self._versions[place] = files.version(path)

    def update(
        self,
        fleet: Fleet,
        model: FleetModel | ReferenceModel,
        *,
        method: str | None = None,
        fault: str = "all",
        each_flight: bool = False,
        priors: Mapping[str, float] | None = None,
        within: float | str | None = None,
        alert_budget: float | None = None,
        strict: bool = False,
        each_alone: bool = False,
    ) -> pd.DataFrame:
        """Take the flights not yet seen.

        Parameters
        ----------
        fleet : New flights. Those at or before an engine's last are skipped, or refused if they conflict.
        model : The learned model or reference model that this state belongs to.
        method, fault, each_flight, priors, within, alert_budget, strict, each_alone : As for `diagnose`. The method,
            the priors and the last two must stay the same from one update to the next.

        Returns
        -------
        Every engine's latest result, or with `each_flight` those of the new flights.
        """
        options = DiagnoseOptions(method, fault, each_flight, priors, within, alert_budget, strict, each_alone)
        if isinstance(model, ReferenceModel):
            model = with_limits(FleetModel(fleet.roles).with_reference(model), fleet, Settings())
        return self.update_parts(Parts.of(fleet), model, options)

    def update_parts(self, parts: Parts, model: FleetModel, options: DiagnoseOptions) -> pd.DataFrame:
        """`update` for a fleet in parts. With none, it gives the results so far."""
        if parts.loaders and not (parts.roles.unit and parts.roles.cycle):
            raise InputError("a state follows engines from flight to flight, so it needs --unit and --cycle.")
        if model.limit_forecaster and "horizon" in self.latest:  # One day's flights must not set it anew.
            limited = replace(model.limit_forecaster, horizon=float(self.latest["horizon"].iloc[0]))
            model = replace(model, limit_forecaster=limited)
        taken, skipped = [], Skipped()
        for load in parts.loaders:
            self._claim(fleet := load(), model, options)
            slots = self._slots(fleet)
            last = self._recalled("stamp", slots, -np.inf)
            skipped += SeenFlights.recalled(self.arrays, slots).check(fleet, last)
            if len(fresh := fleet.take(fleet.stamp > last[fleet.engine])):
                taken += [
                    self._absorb(fresh.take(rows), model, options)
                    for rows in batches(model, fresh, options.each_flight)
                ]
        _note_skipped(skipped)
        table, discards = Batch.joined(taken or [Batch(self.latest[:0], Discards())])
        discards.note()
        table = decided(table if options.each_flight else self.latest, model, options)
        return arranged(table, model.diagnoser(options).healthy_label, options)

    def _claim(self, fleet: Fleet, model: FleetModel, options: DiagnoseOptions) -> None:
        """Refuse a model or options under which the running values would mean something else."""
        priors = {key(name): float(rate) for name, rate in (options.priors or {}).items()}
        asked = {"method": options.method or model.methods[0], "priors": priors, "strict": options.strict}
        asked |= {"each_alone": options.each_alone, "dated": fleet.dated, "remaining life": model.life is not None}
        if self.fingerprint and self.options is None:
            if not state_migration.belongs(self.fingerprint, model, options, fleet.dated):
                raise InputError(f"this state was made with another model or other options. {_START_AFRESH}")
            self._migrate(fleet, model, options)
        elif self.fingerprint not in ("", model.fingerprint):
            raise InputError(f"this state was made with another model. {_START_AFRESH}")
        elif changed := [f"{name} {was}" for name, was in (self.options or {}).items() if was != asked[name]]:
            raise InputError(f"this state was made with other options: {listing(changed)}. {_START_AFRESH}")
        self.fingerprint, self.options = model.fingerprint, asked

    def _migrate(self, fleet: Fleet, model: FleetModel, options: DiagnoseOptions) -> None:
        replayed = FleetState()
        with muted(DataNote):
            flights = state_migration.replay(self.latest, self.arrays, fleet, model, options)
            for rows in batches(model, flights, each_flight=False):
                replayed._absorb(flights.take(rows), model, replace(options, each_flight=False))
        self.latest = state_migration.latest(self.latest, self.arrays, replayed.latest, model)
        running = state_migration.running_values(self.arrays, replayed.arrays)
        self.arrays = running | SeenFlights.recalled({}, np.arange(len(self.latest))).arrays()  # Format 1 kept none.
        state_migration.keep_faults(self.arrays, self.latest)
        healthy = ~needs_attention(self.latest, model.diagnoser(options).healthy_label)
        state_migration.keep_healthy(self.arrays, np.flatnonzero(healthy), model)

    def _slots(self, fleet: Fleet) -> np.ndarray:
        """Each engine's row in this state, or -1."""
        return pd.Index([*map(key, self.latest["unit"])], dtype=object).get_indexer([*map(key, fleet.units)])

    def _recalled(self, name: str, slots: np.ndarray, default: float) -> np.ndarray:
        return (
            np.where(slots >= 0, self.arrays[name][slots], default)
            if name in self.arrays
            else np.full(len(slots), default)
        )

    def _absorb(self, fleet: Fleet, model: FleetModel, options: DiagnoseOptions) -> Batch:
        slots, ends = self._slots(fleet), fleet.engines.ends
        if fleet.dated:
            fleet = replace(fleet, cycle=self._recalled("cycle", slots, 0)[fleet.engine] + fleet.engines.position + 1)
        memory = {stage: Memory(known=slots >= 0) for stage in _STAGES}
        for name, values in self.arrays.items():
            stage, _, quantity = name.partition(":")
            if quantity:
                memory[stage].before[quantity] = values[slots]
        table, discards = diagnose_batch(model, fleet, options, memory)
        after = {f"{stage}:{name}": values for stage in _STAGES for name, values in memory[stage].after.items()}
        after |= {"stamp": fleet.stamp[ends], "cycle": fleet.cycle[ends]}
        after |= SeenFlights.recalled(self.arrays, slots).after(fleet).arrays()
        kept = np.setdiff1d(np.arange(len(self.latest)), slots)
        self.arrays = {n: np.concatenate([self.arrays[n][kept], v]) if len(kept) else v for n, v in after.items()}
        last = table.iloc[ends] if options.each_flight else table
        self.latest = pd.concat([self.latest.iloc[kept], last] if len(kept) else [last], ignore_index=True)
        return Batch(table, discards)


def _note_skipped(skipped: Skipped) -> None:
    if skipped.resent:
        note(f"Flights that the state is already past, and that are skipped: {skipped.resent:,}.")
    if skipped.late:
        note(
            f"Flights that come too late for the state, and are left out: {skipped.late:,}. "
            "For them to count, remove the state and give all flights."
        )
