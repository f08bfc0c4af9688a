"""A learned fleet model: everything that `diagnose` needs, in one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.network import Network
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.models.roles import Roles
from refmodel.models.storage import archive
from refmodel.prognostics.forecaster import Forecaster
from refmodel.reasoner.monitoring.alerts import Alerts
from refmodel.reasoner.monitoring.diagnoser import Diagnoser, Observer
from refmodel.reasoner.monitoring.persistence import Persistence
from refmodel.reasoner.reference.inference import METHODS as REFERENCE_METHODS
from refmodel.reasoner.reference.reference_model import ReferenceModel

NETWORKS = ("tan", "nb")
_KIND = "fleet model"
REFERENCE_HANDOFF_METHOD = "nb"  # The curves assume one fault at a time, as this reading of a reference model does.


@dataclass(frozen=True)
class FleetModel:
    """What `learn` returns, and `diagnose` takes. It is made by `learn` or `FleetModel.load`, not by hand.

    Parameters
    ----------
    roles : What each column is for. Give it to `read_fleet` as `like`.
    observer : The way from readings to the networks' features.
    networks : The learned networks, under "tan" and "nb".
    persistence : How belief carries from flight to flight.
    alerts : Each network's alert thresholds.
    reference_spec, reference_indicators : An expert's model, and the baseline for its thresholds.
    forecaster : The model of remaining life.
    handoff : Whose diagnosis steers it: "tan" or "reference".
    simulated, model_labelled : What kind of flights it was learned from.

    Examples
    --------
    >>> from refmodel import FleetModel, Settings, learn, read_fleet, simulate
    >>> learn(read_fleet(simulate(engines=12).flights), Settings(remaining_life=False)).save("fleet.model")
    >>> FleetModel.load("fleet.model").networks["tan"].classes
    ('nominal', 'fan', 'hpc', 'hpt')
    """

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
        """Read a model from `path`, as this release or an earlier one saved it."""
        model, members = archive.load(path, _KIND, FleetModel)
        if model.forecaster is None:
            return model
        forecaster = replace(model.forecaster, members=members)
        if not forecaster.is_whole():
            raise archive.damaged(path, _KIND)
        return replace(model, forecaster=forecaster)

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, replacing the file only once the new one is whole."""
        members = self.forecaster.members if self.forecaster else ()
        archive.save(
            path,
            _KIND,
            replace(self, forecaster=self.forecaster and replace(self.forecaster, members=())),
            members,
        )

    def with_reference(self, reference: ReferenceModel) -> "FleetModel":
        """The same model, with an expert's model beside its networks."""
        return replace(self, reference_spec=reference.spec, reference_indicators=reference.indicators)

    def with_priors(self, rates: Mapping[str, float] | None) -> "FleetModel":
        """The same model for a fleet whose faults have these rates, as {name: rate}."""
        if not rates or not self.networks:
            return self
        rated = {method: self.diagnoser(method).with_priors(rates) for method in self.networks}
        return replace(self, networks={m: d.network for m, d in rated.items()}, persistence=rated["tan"].persistence)

    @cached_property
    def reference(self) -> ReferenceModel | None:
        """The expert's model, if there is one."""
        return ReferenceModel(self.reference_spec, self.reference_indicators) if self.reference_spec else None

    @property
    def methods(self) -> list[str]:
        """The first is the default."""
        learned = [method for method in NETWORKS if method in self.networks]
        return list(dict.fromkeys([*learned[:1], *(REFERENCE_METHODS if self.reference_spec else learned)]))

    def uses_reference(self, method: str) -> bool:
        """Whether the reference model answers for `method`. A method that this model lacks is an error."""
        if method not in self.methods:
            needs = "a learned model" if method == "tan" else "a reference model (see `learn --reference`)"
            raise InputError(f"the method {method!r} needs {needs}. This model has: {', '.join(self.methods)}.")
        return self.reference_spec is not None and method in REFERENCE_METHODS

    def diagnoser(self, method: str) -> Diagnoser:
        """The learned network for "tan" or "nb", with the stages around it."""
        assert self.observer is not None
        return Diagnoser(self.observer, self.networks[method], self.persistence)

    def healthy_label(self, method: str | None) -> str | None:
        """The answer that means healthy under `method`, if there is one."""
        return NOMINAL if self.uses_reference(method or self.methods[0]) else self.roles.nominal

    def diagnose(
        self,
        fleet: Fleet,
        method: str,
        priors: Mapping[str, float] | None = None,
        strict: bool = False,
        memory: Memory | None = None,
    ) -> Diagnosis:
        """Every flight's diagnosis as arrays. `refmodel.diagnose` gives a table, and explains the options."""
        if self.uses_reference(method) and self.reference:
            return self.reference.with_priors(priors).diagnose(fleet, method, strict, memory)
        return self.diagnoser(method).with_priors(priors).diagnose(fleet.aligned(self.roles), memory)

    def diagnose_with_networks(self, fleet: Fleet) -> dict[str, Diagnosis]:
        """Each learned network's diagnosis, from one pass over the readings."""
        if self.observer is None:
            return {}
        seen = self.observer.observe(fleet)
        return {method: self.diagnoser(method).classify(seen) for method in self.networks}

    def alert(self, diagnosis: Diagnosis, method: str, budget: float | None) -> np.ndarray | None:
        """Which flights alert. None where no label means healthy."""
        if method in self.alerts and not self.uses_reference(method):
            return self.alerts[method].raised(diagnosis.faulty, diagnosis.alarm, diagnosis.misfit, budget)
        if budget is not None:
            raise InputError(
                "an alert budget needs a TAN or naive Bayes learned from three engines or more, with a healthy label."
            )
        return None if self.healthy_label(method) is None else diagnosis.faulty | (diagnosis.misfit > 1)

    @property
    def handoff_method(self) -> str:
        """The method whose diagnosis steers remaining life."""
        return "tan" if self.handoff == "tan" else REFERENCE_HANDOFF_METHOD

    def handed_over(self, fleet: Fleet, memory: Memory | None = None) -> np.ndarray:
        """Flights x classes: the probabilities that steer remaining life. Impossible evidence gives zeros."""
        return np.nan_to_num(self.diagnose(fleet, self.handoff_method, memory=memory).probabilities)
