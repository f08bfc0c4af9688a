"""The choices in learning a fleet model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from refmodel.errors import InputError
from refmodel.reasoner.tan.options import NetworkOptions


@dataclass(frozen=True)
class Settings(NetworkOptions):
    """The choices in learning a fleet model.

    Parameters
    ----------
    tree : False leaves the edges between features out of every network.
    bins, edge_score, search, root, required, forbidden, priors : As for `TANClassifier`.
    seed : Of the folds, the discovery of modes and the ensemble.
    remaining_life : False leaves the forecast out.
    horizon : Cycles to look ahead; by default 60% of the median life.
    loss : "squared", or "nasa" for the more cautious S-score.
    members : Of the XGBoost ensemble, which has at least one for each of its five folds.
    parameters : XGBoost's, as `rul tune` finds them.
    device : "cpu" or "cuda".
    mode_names : For fault modes that are discovered from failures, the most common first.
    handoff : Whose diagnosis steers remaining life: "tan", or "reference", the default if its modes have limits.
    plain : Choose nothing on held-out engines: no learned indicators, Gaussian nodes or calibration.

    Examples
    --------
    >>> from refmodel import Settings
    >>> Settings(horizon=125, loss="nasa", required=[("T48", "T50")]).members
    25
    """

    seed: int = 0
    remaining_life: bool = True
    horizon: float | None = None
    loss: str = "squared"
    members: int = 25
    parameters: Mapping[str, float] = field(default_factory=dict)
    device: str = "cpu"
    mode_names: Sequence[str] = ()
    handoff: str | None = None
    plain: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, allowed in (("loss", ("squared", "nasa")), ("handoff", ("tan", "reference", None))):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {allowed}; got {getattr(self, name)!r}.")
        if self.horizon is not None and not 0 < self.horizon < float("inf"):
            raise InputError(f"horizon must be a positive number of cycles; got {self.horizon}.")
