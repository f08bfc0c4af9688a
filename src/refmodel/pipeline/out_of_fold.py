"""Models fitted fold by fold, so that each engine is judged by one that never saw it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from refmodel import parallel
from refmodel.data.fleet import Fleet
from refmodel.data.parts import Spread
from refmodel.errors import InputError
from refmodel.names import hash_of
from refmodel.progress import track

Model = TypeVar("Model")


@dataclass(frozen=True)
class OutOfFold(Generic[Model]):
    """A model per fold. A single model that saw none of the engines is the case of one fold."""

    models: tuple[Model, ...]
    fold_of_unit: Mapping[str, int] = field(default_factory=dict)  # Of the engines that were learned from.

    def folds(self, fleet: Fleet) -> np.ndarray:
        """Each flight's fold. Any model may judge an engine that none has seen, so its name picks one."""
        count = len(self.models)
        if count == 1:
            return np.zeros(len(fleet), int)
        return np.array([self.fold_of_unit.get(unit, hash_of(unit) % count) for unit in fleet.units])[fleet.engine]

    def held_out(self, fleet: Fleet) -> Iterator[tuple[int, Model, Fleet]]:
        """Each fold that has flights here: its number, its model, and those flights."""
        fold = self.folds(fleet)
        for number in np.unique(fold).tolist():
            yield number, self.models[number], fleet if len(self.models) == 1 else fleet.take(fold == number)

    def predict(self, fleet: Fleet, work: Callable[[Model, Fleet], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """`work` gives named arrays with a row per flight of one fold. They come back in the fleet's order."""
        results = parallel.each(lambda job: work(job[1], job[2]), self.held_out(fleet))
        restored = np.argsort(np.argsort(self.folds(fleet), kind="stable"))
        return {name: np.concatenate([result[name] for result in results])[restored] for name in results[0]}


def fit_out_of_fold(
    fleet: Fleet, fold: np.ndarray, fit: Callable[[Fleet], Model], description: str, spread: Spread | None = None
) -> OutOfFold[Model]:
    """`fit` on all flights but each fold's. `fold` numbers the flights' folds from 0, and keeps engines whole."""
    numbers = list(range(int(fold.max()) + 1))
    fitted = (spread or parallel.lazily)(partial(_fit_without, fleet, fold, fit), numbers)
    fold_of_unit = dict(zip(fleet.units, fold[fleet.engines.starts].tolist(), strict=True))
    return OutOfFold(tuple(track(fitted, description, len(numbers))), fold_of_unit)


def _fit_without(fleet: Fleet, fold: np.ndarray, fit: Callable[[Fleet], Model], number: int) -> Model:
    return fit(fleet.take(fold != number))


def can_hold_out(fleet: Fleet, fold: np.ndarray) -> bool:
    """Whether healthy flights are left to learn from, whichever fold is held out."""
    return len(np.unique(fold[fleet.healthy])) > 1


def check_can_hold_out(fleet: Fleet, fold: np.ndarray) -> None:
    if not can_hold_out(fleet, fold):
        raise InputError(
            "one engine has all the healthy flights, so it cannot be held out. Run `learn` on this table, and "
            "`diagnose` on another.",
            fleet.source,
        )
