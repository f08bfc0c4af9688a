"""The reference model's file format."""

import hashlib
import json
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from refmodel.models.diagnosis import UNKNOWN
from refmodel.models.moves import Move, amount, is_sign
from refmodel.models.storage.yaml_file import FORMAT, Entry, Mistake, Number, Probability, hint
from refmodel.names import key

NOMINAL = "nominal"
# Without a `rate`, an engine that was cleared of a mode is as likely as any other to have it so many flights later.
FLIGHTS_TO_PRIOR = 25
SCATTER_DIRECTIONS = 2  # A module loses efficiency and flow, in a mix that differs from engine to engine.


class FailureMode(Entry):
    prior: Probability = Field(description="P(the mode is present on an engine's first flight).")
    rate: Probability | None = Field(None, description="P(it begins on any later flight).")
    signature: dict[str, Move] = Field({}, description="Each sensor's change at size 1: 0.7%, -21, up or down.")
    scatter: list[dict[str, Move]] = Field(
        [], max_length=SCATTER_DIRECTIONS, description="Ways in which faults differ: one standard deviation at size 1."
    )
    limit: Annotated[Number, Field(gt=0)] | None = Field(None, description="The size at which life ends.")
    description: str = ""
    pinned: bool = Field(False, description="A review proposes no change to this mode or its links.")

    @model_validator(mode="before")
    @classmethod
    def _no_split_numbers(cls, given: Any) -> Any:
        signatures = (
            [value for name, value in given.items() if key(name) == "signature"] if isinstance(given, dict) else []
        )
        for sensor, move in signatures[0].items() if signatures and isinstance(signatures[0], dict) else ():
            if move is None:
                remedy = hint(sensor.removesuffix("%"), []) if sensor[0].isdigit() else "Give it, or remove the sensor."
                raise Mistake(f"{sensor!r} has no change. {remedy}", "signature", sensor)
        return given

    @model_validator(mode="after")
    def _signature_moves(self) -> Self:
        if self.signature and not any(map(amount, self.signature.values())):
            raise Mistake("this signature moves no sensor. Give a change, or remove it.", "signature")
        for field in ("limit", "scatter"):
            if getattr(self, field) and all(map(is_sign, self.signature.values())):
                raise Mistake(f"a {field} is measured in sizes, so it needs a signature with numbers.", field)
        return self

    @property
    def signs_only(self) -> bool:
        """Whether some sensor of the signature has no number."""
        return any(map(is_sign, self.signature.values()))

    @property
    def onset_rate(self) -> float:
        return self.prior / FLIGHTS_TO_PRIOR if self.rate is None else self.rate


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
    """Failure modes, their signatures in the sensors, and the monitors that detect them."""

    format: Annotated[int, Field(gt=0, lt=FORMAT + 1)] = FORMAT
    description: str = ""
    baseline: str = Field("", description="A file beside this one with a healthy fleet's readings, noise and wear.")
    failure_modes: dict[str, FailureMode] = {}
    monitors: dict[str, Monitor] = {}
    limits: list[Threshold] = Field([], description="Life also ends when one of these indicators is past its limit.")
    changes: list[str] = Field([], description="Where each applied proposal came from.")
    rejected: list[str] = Field([], description="Proposals that a review must not make again.")

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        """Also respells each reference to a name as it was declared."""
        modes = {key(name): name for name in self.failure_modes}
        monitors = {key(name): name for name in self.monitors}
        for reserved in {NOMINAL, UNKNOWN} & modes.keys():
            raise Mistake(f"{reserved!r} is an answer of its own. Rename this mode.", "failure_modes", reserved)
        if not (self.failure_modes or (self.limits and not self.monitors)):
            raise Mistake("failure_modes is missing. Add it.")
        if not (self.monitors or self.signatures or self.limits):
            raise Mistake("a model needs `monitors`, a `signature` for some mode, or `limits`. Add one.")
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

    @property
    def signatures(self) -> dict[str, dict[str, Move]]:
        """Of the modes that have one."""
        return {name: mode.signature for name, mode in self.failure_modes.items() if mode.signature}

    @property
    def size_limits(self) -> dict[str, float]:
        return {name: mode.limit for name, mode in self.failure_modes.items() if mode.limit}

    @property
    def has_limits(self) -> bool:
        return bool(self.limits or self.size_limits)

    def fingerprint(self) -> str:
        """Changes with the model's content, but not with its comments, order or layout."""
        content = self.model_dump(include={"failure_modes", "monitors", "limits"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
