"""A learned fleet model: everything that `diagnose` needs, in one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from refmodel.data.evidence import Indicators
from refmodel.data.fleet import Fleet
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.models import archive
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.network import Network
from refmodel.models.reference import ReferenceSpec
from refmodel.models.roles import Roles
from refmodel.prognostics.forecaster import Forecaster
from refmodel.reasoner.alerts import Alerts
from refmodel.reasoner.diagnoser import Diagnoser, Observer
from refmodel.reasoner.persistence import Persistence
from refmodel.reasoner.reference.flights import METHODS as REFERENCE_METHODS
from refmodel.reasoner.reference.model import ReferenceModel

_KIND = "fleet model"
HANDOFF_METHOD = "nb"  # The curves assume one fault at a time, as this reading of a reference model does.


@dataclass(frozen=True)
class FleetModel:
    roles: Roles
    observer: Observer | None = None
    networks: dict[str, Network] = field(default_factory=dict)  # "tan" and "nb".
    persistence: Persistence | None = None
    alerts: dict[str, Alerts] = field(default_factory=dict)
    reference_spec: ReferenceSpec | None = None
    reference_indicators: Indicators | None = None
    forecaster: Forecaster | None = None
    handoff: str = "tan"
    simulated: bool = False
    model_labelled: bool = False

    def __repr__(self) -> str:
        return f"<FleetModel for {', '.join(self.methods)}{' and remaining life' if self.forecaster else ''}>"

    @staticmethod
    def load(path: PathLike) -> "FleetModel":
        model, members = archive.load(path, _KIND, FleetModel)
        if model.forecaster is None:
            return model
        forecaster = replace(model.forecaster, members=members)
        if not forecaster.is_whole():
            raise archive.damaged(path, _KIND)
        return replace(model, forecaster=forecaster)

    def save(self, path: PathLike) -> None:
        members = self.forecaster.members if self.forecaster else ()
        archive.save(
            path,
            _KIND,
            replace(self, forecaster=self.forecaster and replace(self.forecaster, members=())),
            members,
        )

    def with_reference(self, reference: ReferenceModel) -> "FleetModel":
        return replace(self, reference_spec=reference.spec, reference_indicators=reference.indicators)

    def with_priors(self, rates: Mapping[str, float] | None) -> "FleetModel":
        if not rates or not self.networks:
            return self
        rated = {method: self.diagnoser(method).with_priors(rates) for method in self.networks}
        return replace(self, networks={m: d.network for m, d in rated.items()}, persistence=rated["tan"].persistence)

    @cached_property
    def reference(self) -> ReferenceModel | None:
        return ReferenceModel(self.reference_spec, self.reference_indicators) if self.reference_spec else None

    @property
    def methods(self) -> list[str]:
        """The first is the default."""
        learned = [method for method in ("tan", "nb") if method in self.networks]
        return list(dict.fromkeys([*learned[:1], *(REFERENCE_METHODS if self.reference_spec else learned)]))

    def uses_reference(self, method: str) -> bool:
        if method not in self.methods:
            needs = "a learned model" if method == "tan" else "a reference model (see `learn --reference`)"
            raise InputError(f"the method {method!r} needs {needs}. This model has: {', '.join(self.methods)}.")
        return self.reference_spec is not None and method in REFERENCE_METHODS

    def diagnoser(self, method: str) -> Diagnoser:
        assert self.observer is not None
        return Diagnoser(self.observer, self.networks[method], self.persistence)

    def judge(
        self,
        fleet: Fleet,
        method: str,
        priors: Mapping[str, float] | None = None,
        strict: bool = False,
        memory: Memory | None = None,
    ) -> Diagnosis:
        if self.uses_reference(method) and self.reference:
            return self.reference.with_priors(priors).diagnose(fleet, method, strict, memory)
        return self.diagnoser(method).with_priors(priors).diagnose(fleet.aligned(self.roles), memory)

    @property
    def handoff_method(self) -> str:
        return "tan" if self.handoff == "tan" else HANDOFF_METHOD
