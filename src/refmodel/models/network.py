"""A learned network: the class is a parent of every feature, and a feature has at most one other."""

from dataclasses import dataclass
from itertools import pairwise

from refmodel.models.storage.arrays import Array

NO_PARENT = -1


@dataclass(frozen=True)
class Variable:
    """A discrete feature: a number cut into bins, or a set of categories."""

    name: str
    cuts: tuple[float, ...] = ()
    categories: tuple[str, ...] | None = None

    @property
    def size(self) -> int:
        """The number of states, which is also the code of a missing value."""
        return len(self.cuts) + 1 if self.categories is None else max(len(self.categories), 1)

    @property
    def states(self) -> tuple[str, ...]:
        if self.categories:
            return self.categories
        if not self.cuts:
            return ("any",)
        digits = next(n for n in range(4, 18) if len({f"{c:.{n}g}" for c in self.cuts}) == len(self.cuts))
        cuts = [f"{cut:.{digits}g}" for cut in self.cuts]
        return (f"<= {cuts[0]}", *(f"{low} to {high}" for low, high in pairwise(cuts)), f"> {cuts[-1]}")


@dataclass(frozen=True)
class Forest:
    """The edges between features."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    gains: tuple[float, ...]  # Of the edge into each feature.
    order: tuple[int, ...]  # Parents before children, starting at the root.

    @property
    def root(self) -> str | None:
        return self.names[self.order[0]] if self.order else None

    @property
    def edges(self) -> list[tuple[str, str, float]]:
        linked = (child for child in self.order if self.parents[child] != NO_PARENT)
        return [(self.names[self.parents[child]], self.names[child], self.gains[child]) for child in linked]


@dataclass(frozen=True)
class GaussianNodes:
    """Unbinned features, each linear in its parent within a class. Parameters are features x classes."""

    forest: Forest
    centre: Array
    scale: Array
    intercept: Array
    slope: Array
    variance: Array


@dataclass(frozen=True)
class Network:
    classes: tuple[str, ...]
    prior: Array
    variables: tuple[Variable, ...]
    forest: Forest
    tables: tuple[Array, ...]  # P(state | class, parent's state): classes x parent's states x states.
    gaussian: GaussianNodes | None = None

    @property
    def forests(self) -> list[Forest]:
        return [self.forest, *([self.gaussian.forest] if self.gaussian else [])]

    @property
    def features(self) -> list[str]:
        return [name for forest in self.forests for name in forest.names]
