"""A fleet in parts that hold whole engines, so that it need not fit in memory or on one machine."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from refmodel.data.fleet import Fleet
from refmodel.data.io import cells
from refmodel.data.io.tables import Source
from refmodel.data.loading.assign_roles import Names
from refmodel.data.loading.reading import read_fleet
from refmodel.data.loading.survey import open_folder
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.models.roles import Roles
from refmodel.names import hash_of, key
from refmodel.progress import track

R = TypeVar("R")
Spread = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]  # Like `map`, perhaps over a cluster.
SAMPLE_FLIGHTS = 120_000
_PART_CELLS = 1_500_000  # Flights x (features + classes) in a part: about 12 MB for each array of them.
_LEAST_PER_CLASS = 10  # Engines in the sample.


@dataclass(frozen=True)
class Parts:
    """A fleet that may be larger than memory. It stands in for a `Fleet` in `learn`, `diagnose` and `evaluate`.

    Make one with `Parts.from_folder`.

    Parameters
    ----------
    source, roles, simulated : As on a `Fleet`.
    loaders : A function per part, which reads it.
    spread : From `cluster`, or None to work in this process.
    on_disk : Whether the parts are files.

    Examples
    --------
    >>> from refmodel import Parts, simulate
    >>> simulate(engines=3, flights=20).flights.to_parquet("fleet", partition_cols=["unit"])
    >>> len(Parts.from_folder("fleet").loaders)
    3
    """

    source: str
    roles: Roles
    simulated: bool
    loaders: Sequence[Callable[[], Fleet]]
    spread: Spread | None = None
    on_disk: bool = False  # Flights already in memory are not worth sending to a cluster.

    @staticmethod
    def of(fleet: "Fleet | Parts") -> "Parts":
        """A fleet in memory, cut into parts. Parts stay as they are."""
        if isinstance(fleet, Parts):
            return fleet
        if not isinstance(fleet, Fleet):
            raise InputError(f"the flights must come from read_fleet; got a {type(fleet).__name__}.")
        return Parts(fleet.source, fleet.roles, fleet.simulated, [partial(fleet.take, rows) for rows in chunks(fleet)])

    @staticmethod
    def from_folder(
        folder: PathLike,
        spread: Spread | None = None,
        *,
        like: Roles | None = None,
        unit: str | None = None,
        cycle: str | None = None,
        label: str | None = None,
        nominal: str | None = None,
        conditions: Names = None,
        indicators: Names = None,
        features: Names = None,
        categorical: Names = None,
        failed: str | None = None,
        phase: str | None = None,
        snapshot: str | None = None,
        run_to_failure: bool = False,
        findings: Source | None = None,
        events: Source | None = None,
        encoding: str | None = None,
        dates: str | None = None,
        learning: bool = True,
        monitors: Sequence[str] = (),
    ) -> "Parts":
        """Open a folder of tables, without holding them all in memory. Files that share an engine are read together.

        Parameters
        ----------
        folder : The folder.
        spread : From `cluster`, to work on the parts side by side.
        like, unit, cycle, label, nominal, conditions, indicators, features, categorical, failed, phase, snapshot,
        run_to_failure, findings, events, encoding, dates, learning, monitors : As for `read_fleet`.
        """
        options = {name: value for name, value in locals().items() if name not in ("folder", "spread")}
        roles, simulated, loaders = open_folder(folder, options, spread or map)
        if roles.unit is None:
            return replace(Parts.of(read_fleet(folder, **options)), spread=spread)
        return Parts(str(folder), roles, simulated, loaders, spread, on_disk=True)

    def map(self, work: Callable[[Fleet], R], description: str) -> Iterator[R]:
        """`work` on each part in turn, under a progress bar with this description."""
        spread = self.spread if self.spread and self.on_disk else map
        jobs = spread(partial(_run, work), list(self.loaders))
        return track(jobs, description, len(self.loaders)) if len(self.loaders) > 1 else iter(jobs)

    @cached_property
    def census(self) -> pd.DataFrame:
        """A row per engine, indexed by its name: how many `flights` it has, and the `labels` among them."""
        return pd.concat(self.map(_census, "Counting engines"))

    @cached_property
    def sample(self) -> Fleet:
        """All flights, or about SAMPLE_FLIGHTS of them in whole engines chosen by name, with every label."""
        census = self.census
        luck = pd.Series([*map(hash_of, census.index)], census.index).sort_values(kind="stable")
        census = census.loc[luck.index]
        chosen = census["flights"].cumsum() - census["flights"] < SAMPLE_FLIGHTS
        labels = census["labels"].explode()
        chosen[labels.index[labels.groupby(labels).cumcount() < _LEAST_PER_CLASS].unique()] = True
        taken = self.map(partial(_named, frozenset(census.index[chosen])), "Sampling engines")
        return replace(concatenated([part for part in taken if part is not None]), source=self.source)

    @property
    def sampled(self) -> bool:
        """Whether `sample` leaves any flight out."""
        return len(self.sample) < self.census["flights"].sum()


def chunks(fleet: Fleet, most_flights: int = sys.maxsize) -> list[slice]:
    """Runs of whole engines, small enough to work on at once."""
    size = min(_PART_CELLS // (len(fleet.roles.features) + len(fleet.classes) + 1), most_flights)
    starts = fleet.engines.starts
    edges = starts[np.unique(starts // size, return_index=True)[1]].tolist()
    return [slice(start, stop) for start, stop in zip(edges, [*edges[1:], len(fleet)], strict=True)]


def concatenated(fleets: list[Fleet]) -> Fleet:
    """One fleet from several with different engines, as if they had been read together."""
    first = fleets[0]
    if len(fleets) == 1:
        return first
    healthy = first.classes[: first.roles.nominal is not None]
    faults = cells.names(pd.Series([name for fleet in fleets for name in fleet.classes[len(healthy) :]], dtype=object))
    fleets = [fleet.with_classes((*healthy, *faults.categories)) for fleet in fleets]
    units = cells.names(pd.Series([unit for fleet in fleets for unit in fleet.units]))
    engine = np.repeat(units.codes, np.concatenate([fleet.engines.lengths for fleet in fleets])).astype(np.int64)
    order = np.argsort(engine, kind="stable")
    # Dates may be missing from some parts, or unusable there.
    if any(fleet.day is not None for fleet in fleets):
        fleets = [replace(own, day=np.full(len(own), np.nan)) if own.day is None else own for own in fleets]
    if any(fleet.zone is not None for fleet in fleets):
        fleets = [replace(own, zone=np.zeros(len(own))) if own.zone is None else own for own in fleets]
    names = [field.name for field in fields(first) if isinstance(getattr(fleets[0], field.name), np.ndarray)]
    arrays: dict[str, Any] = {name: np.concatenate([getattr(fleet, name) for fleet in fleets])[order] for name in names}
    arrays["engine"] = engine[order]
    categories = {
        name: union_categoricals([fleet.categories[name] for fleet in fleets])[order] for name in first.categories
    }
    return replace(fleets[0], **arrays, units=tuple(units.categories), categories=categories)


def _run(work: Callable[[Fleet], R], loader: Callable[[], Fleet]) -> R:
    return work(loader())


def _census(fleet: Fleet) -> pd.DataFrame:
    labels = fleet.labels if fleet.removal is None else np.maximum(fleet.labels, fleet.removal)
    names = np.array(["", *map(key, fleet.classes)], object)
    engine, label = np.divmod(np.unique(fleet.engine * len(names) + labels + 1), len(names))
    own = np.split(names[label], np.flatnonzero(np.diff(engine)) + 1)
    return pd.DataFrame({"flights": fleet.engines.lengths, "labels": own}, pd.Index(fleet.units, dtype=object))


def _named(units: frozenset[str], fleet: Fleet) -> Fleet | None:
    kept = np.array([unit in units for unit in fleet.units])
    return fleet if kept.all() else fleet.take(kept[fleet.engine]) if kept.any() else None
