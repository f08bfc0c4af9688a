"""The file of proposed changes that the expert decides on."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from refmodel.models.moves import Move
from refmodel.models.reference import FailureMode, Monitor, Threshold
from refmodel.models.storage import yaml_file
from refmodel.models.storage.yaml_file import FORMAT, Entry, Number, Probability
from refmodel.names import key

_SPELLINGS = dict.fromkeys(("accepted", "yes", "y", "true"), "accept") | dict.fromkeys(
    ("rejected", "no", "n", "false"), "reject"
)
Decision = Annotated[
    Literal["open", "accept", "reject"], BeforeValidator(lambda text: _SPELLINGS.get(key(text), key(text)))
]
Kind = Literal[
    "add link", "remove link", "detection", "false alarm", "threshold", "new monitor", "compound monitor",
    "signature", "rate", "new mode",
]  # fmt: skip


class Change(Entry):
    """An edit to one monitor, which is made if it does not exist."""

    monitor: str
    when: Threshold | None = None
    all_of: list[str] = []
    any_of: list[str] = []
    false_alarm: Probability | None = None
    detects: dict[str, Probability] = {}
    unlink: list[str] = []

    def made_to(self, old: Monitor | None) -> dict[str, Any]:
        """The monitor's new content. No detection is left below the false alarm."""
        content = old.model_dump(exclude_defaults=True) if old else {}
        content |= self.model_dump(exclude={"monitor", "detects", "unlink"}, exclude_defaults=True)
        detects = {m: p for m, p in (content.get("detects", {}) | self.detects).items() if m not in self.unlink}
        floor = content.get("false_alarm", 0)
        return content | {"detects": {mode: max(detection, floor) for mode, detection in detects.items()}}


class ModeChange(Entry):
    """An edit to one failure mode, which is made if it does not exist."""

    mode: str
    prior: Probability | None = None
    rate: Probability | None = None
    signature: dict[str, Move] = {}

    def made_to(self, old: FailureMode | None) -> dict[str, Any]:
        """The mode's new content."""
        return (old.model_dump(exclude_defaults=True) if old else {}) | self.model_dump(
            exclude={"mode"}, exclude_defaults=True
        )


def _kind_of_change(change: Any) -> str:
    return (
        "mode"
        if isinstance(change, ModeChange) or (isinstance(change, dict) and "mode" in map(key, change))
        else "monitor"
    )


AnyChange = Annotated[
    Annotated[Change, Tag("monitor")] | Annotated[ModeChange, Tag("mode")], Discriminator(_kind_of_change)
]


class Count(Entry):
    """How often the monitor indicted among one class's flights, with a 95% interval."""

    indicted: int
    flights: int
    low: Number
    high: Number


class Scores(Entry):
    """A score is missing if there were no flights to take it on. Files of format 1 lack the first two."""

    named: Number | None = Field(default=None, description="Percent of faulty flights with exactly their faults named.")
    false_alerts: Number | None = Field(default=None, description="Per 1,000 healthy flights.")
    accuracy: Number | None = None
    fp: Number | None = None
    fn: Number | None = None
    ambiguity: Number | None = Field(
        default=None, description="The mean number of modes that contend for a faulty flight."
    )


class Proposal(Entry):
    id: str
    decision: Decision = "open"
    kind: Kind
    says: str
    change: AnyChange
    counts: dict[str, Count] = {}
    stability: Number = Field(default=0.0, description="The share of folds that propose it too.")
    effect: Scores | None = Field(default=None, description="What it alone changes, on the reviewed flights.")


class Proposals(Entry):
    format: Annotated[int, Field(gt=0, lt=FORMAT + 1)] = FORMAT
    model: str  # The fingerprint of the model that was reviewed.
    data: str
    baseline: str = ""
    before: Scores | None = None
    after: Scores | None = None
    proposals: list[Proposal] = []

    def text(self) -> str:
        content = self.model_dump(exclude_none=True)
        for entry, proposal in zip(content["proposals"], self.proposals, strict=True):
            entry["change"] = proposal.change.model_dump(exclude_defaults=True)
        return "# Set each decision to accept or reject, then run `reasoner apply`.\n" + yaml_file.dump(content)
