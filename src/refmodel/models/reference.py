"""The reference model's file format."""

import hashlib
import json
from typing import Annotated, Self

from pydantic import Field, model_validator

from refmodel.models.diagnosis import UNKNOWN
from refmodel.models.storage.yaml_file import FORMAT, Entry, Mistake, Number, Probability, hint
from refmodel.names import key

NOMINAL = "nominal"


class FailureMode(Entry):
    prior: Probability = Field(description="P(the mode is present), before any evidence.")
    description: str = ""
    pinned: bool = Field(False, description="A review proposes no change to this mode's links.")


class Threshold(Entry):
    """The monitor indicts when the indicator is past either limit."""

    indicator: str
    below: Number | None = None
    above: Number | None = None

    @model_validator(mode="after")
    def _has_a_side(self) -> Self:
        if self.below is None and self.above is None:
            raise Mistake("give `below` or `above`.")
        if self.below is not None and self.above is not None and self.below > self.above:
            raise Mistake("every value is past one of these limits. Make `below` less than `above`.")
        return self

    def __str__(self) -> str:
        sides = (("below", self.below), ("above", self.above))
        return f"{self.indicator} " + " or ".join(f"{side} {at:g}" for side, at in sides if at is not None)


class Monitor(Entry):
    false_alarm: Probability = Field(description="P(indicts | no failure mode).")
    detects: dict[str, Probability] = Field({}, description="P(indicts | this mode alone), false alarms included.")
    when: Threshold | None = None
    all_of: list[str] = Field([], description="Indicts when all of these monitors do, and speaks for them.")
    any_of: list[str] = Field([], description="Indicts when any of these monitors does, and speaks for them.")
    cost: Annotated[Number, Field(gt=0)] = 1.0
    description: str = ""
    pinned: bool = Field(False, description="A review proposes no change to this monitor.")

    @property
    def members(self) -> list[str]:
        return self.all_of or self.any_of

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for mode, detection in self.detects.items():
            if detection < self.false_alarm:
                complaint = f"detection of {mode!r}, {detection:g}, is below the false alarm, {self.false_alarm:g}."
                raise Mistake(
                    f"{complaint} Detection includes false alarms: raise it, or remove the link.",
                    "detects",
                    mode,
                )
        if sum(map(bool, (self.when, self.all_of, self.any_of))) > 1 or len(self.members) == 1:
            raise Mistake("give just one of `when`, `all_of` and `any_of`; the last two take at least two monitors.")
        return self


class ReferenceSpec(Entry):
    """Failure modes, the monitors that detect them, and the probabilities that link the two."""

    format: Annotated[int, Field(gt=0, lt=FORMAT + 1)] = FORMAT
    description: str = ""
    baseline: str = Field("", description="A file beside this one that defines NAME_drift and NAME_residual.")
    failure_modes: dict[str, FailureMode] = Field(min_length=1)
    monitors: dict[str, Monitor] = Field(min_length=1)
    changes: list[str] = Field([], description="Where each applied proposal came from.")
    rejected: list[str] = Field([], description="Proposals that a review must not make again.")

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        """Also respells each reference to a name as it was declared."""
        modes = {key(name): name for name in self.failure_modes}
        monitors = {key(name): name for name in self.monitors}
        for reserved in {NOMINAL, UNKNOWN} & modes.keys():
            raise Mistake(f"{reserved!r} is an answer of its own. Rename this mode.", "failure_modes", reserved)
        spoken_for: set[str] = set()
        for name, monitor in self.monitors.items():
            for mode in [mode for mode in monitor.detects if mode not in self.failure_modes]:
                if key(mode) not in modes:
                    complaint = f"{name!r} detects {mode!r}, which is no failure mode."
                    raise Mistake(
                        f"{complaint} {hint(mode, list(self.failure_modes))}",
                        "monitors",
                        name,
                        "detects",
                        mode,
                    )
                monitor.detects[modes[key(mode)]] = monitor.detects.pop(mode)
            for at, typed in enumerate(monitor.members):
                place = "monitors", name, "all_of" if monitor.all_of else "any_of"
                if key(typed) not in monitors:
                    raise Mistake(f"there is no monitor {typed!r}. {hint(typed, list(self.monitors))}", *place)
                member = monitor.members[at] = monitors[key(typed)]
                if member in spoken_for or self.monitors[member].members:
                    raise Mistake(f"{member!r} is, or is already in, a compound monitor. Use it once.", *place)
                spoken_for.add(member)
        return self

    def fingerprint(self) -> str:
        """Changes with the model's content, but not with its comments, order or layout."""
        content = self.model_dump(include={"failure_modes", "monitors"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
