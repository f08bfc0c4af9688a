"""What is asked of a diagnosis."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class DiagnoseOptions:
    """The keywords of `diagnose`, which explains them."""

    method: str | None = None
    fault: str = "all"
    each_flight: bool = False
    priors: Mapping[str, float] | None = None
    within: float | str | None = None
    alert_budget: float | None = None
    strict: bool = False
    each_alone: bool = False
    keep_distribution: bool = False  # For a plan: leave the columns that hold each forecast's distribution.
