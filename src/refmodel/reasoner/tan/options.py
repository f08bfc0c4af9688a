"""The choices in learning a network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from refmodel.errors import InputError
from refmodel.reasoner.tan.codes import Bins

Edges = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class NetworkOptions:
    tree: bool = True  # False gives naive Bayes.
    bins: Bins = "auto"
    edge_score: str = "bic"
    search: str = "spanning-tree"
    root: str | None = None
    required: Edges = ()
    forbidden: Edges = ()
    priors: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        for name, allowed in (("edge_score", ("bic", "bayes", "paper")), ("search", ("spanning-tree", "greedy"))):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {allowed}; got {getattr(self, name)!r}.")
        for edge in (*self.required, *self.forbidden):
            if isinstance(edge, str) or len(edge) != 2 or edge[0] == edge[1]:
                raise InputError(f"an edge is a pair of two different features; got {edge!r}.")
