"""The choices in learning a fleet model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from refmodel.errors import InputError
from refmodel.reasoner.tan.options import NetworkOptions


@dataclass(frozen=True)
class Settings(NetworkOptions):
    """The network's options, as in `TANClassifier`, and those of remaining life."""

    seed: int = 0
    remaining_life: bool = True
    horizon: float | None = None
    loss: str = "squared"
    members: int = 25
    parameters: Mapping[str, float] = field(default_factory=dict)  # XGBoost's, as `rul tune` finds them.
    device: str = "cpu"
    mode_names: Sequence[str] = ()
    handoff: str = "tan"  # Whose diagnosis steers remaining life: "tan" or "reference".

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, allowed in (("loss", ("squared", "nasa")), ("handoff", ("tan", "reference"))):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {allowed}; got {getattr(self, name)!r}.")
        if self.horizon is not None and not 0 < self.horizon < float("inf"):
            raise InputError(f"horizon must be a positive number of cycles; got {self.horizon}.")
