"""A learned fleet model: everything that `diagnose` needs, in one file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.constants import ENOUGH_ENGINES
from refmodel.data.indicators.indicators import Evidence, Indicators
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
from refmodel.reasoner.monitoring.belief import BeliefFilter
from refmodel.reasoner.monitoring.diagnoser import Diagnoser
from refmodel.reasoner.reference.inference import METHODS as REFERENCE_METHODS
from refmodel.reasoner.reference.reference_model import ReferenceModel

NETWORKS = ("tan", "nb")
SIGNATURES = "signatures"
_KIND = "fleet model"
REFERENCE_HANDOFF_METHOD = "nb"  # The curves assume one fault at a time, as this reading of a reference model does.


@dataclass(frozen=True)
class FleetModel:
    """What `learn` returns, and `diagnose` takes. It is made by `learn` or `FleetModel.load`, not by hand.

    Parameters
    ----------
    roles : What each column is for. Give it to `read_fleet` as `like`.
    indicators : The baseline and the health model, which turn readings into condition indicators.
    networks : The learned networks, under "tan" and "nb".
    belief : How belief carries from flight to flight.
    trained_belief : The same before any priors were given, if some were.
    alerts : Each learned method's alert thresholds.
    reference_spec, reference_indicators : An expert's model, and the baseline for its thresholds.
    forecaster : The model of remaining life.
    handoff : Whose diagnosis steers it: "tan" or "reference".
    simulated, model_labelled : What kind of flights it was learned from.
    format_1 : For a model of format 1, the text that its states know it by.

    Examples
    --------
    >>> from refmodel import FleetModel, Settings, learn, read_fleet, simulate
    >>> learn(read_fleet(simulate(engines=12).flights), Settings(remaining_life=False)).save("fleet.model")
    >>> FleetModel.load("fleet.model").networks["tan"].classes
    ('nominal', 'fan', 'hpc', 'hpt')
    """

    roles: Roles
    indicators: Indicators | None = None
    networks: dict[str, Network] = field(default_factory=dict)  # "tan" and "nb".
    belief: BeliefFilter | None = None
    trained_belief: BeliefFilter | None = None
    alerts: dict[str, Alerts] = field(default_factory=dict)
    reference_spec: ReferenceSpec | None = None
    reference_indicators: Indicators | None = None
    forecaster: Forecaster | None = None
    handoff: str = "tan"
    simulated: bool = False
    model_labelled: bool = False
    format_1: str = ""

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
        networks = {method: diagnoser.network for method, diagnoser in rated.items()}
        return replace(
            self, networks=networks, belief=rated["tan"].belief, trained_belief=self.trained_belief or self.belief
        )

    @cached_property
    def reference(self) -> ReferenceModel | None:
        """The expert's model, if there is one."""
        return ReferenceModel(self.reference_spec, self.reference_indicators) if self.reference_spec else None

    @cached_property
    def fingerprint(self) -> str:
        """What a state knows this model by. It hashes numbers that no migration changes, and not their layout."""
        baselines = [own.baseline for own in (self.indicators, self.reference_indicators) if own and own.baseline]
        arrays = [baseline.coefficients for baseline in baselines]
        arrays += [array for network in self.networks.values() for array in (network.prior, *network.tables)]
        reference = self.reference_spec.fingerprint() if self.reference_spec else ""
        members = self.forecaster.members if self.forecaster else ()
        return hashlib.sha256(b"".join([*(a.tobytes() for a in arrays), reference.encode(), *members])).hexdigest()

    @property
    def tracks_health(self) -> bool:
        """Whether engines are followed from flight to flight by a health model."""
        return bool(self.indicators and self.indicators.health)

    @property
    def learned_methods(self) -> list[str]:
        """The first is the default: the TAN, or with few labelled engines the signatures."""
        networks = [method for method in NETWORKS if method in self.networks]
        if not (networks and self.indicators and self.indicators.health):
            return networks
        signatures = self.indicators.health.signatures
        # The signatures know nothing of categories, nor of a fault that moves no sensor.
        scarce = (signatures.engines[signatures.length > 0] < ENOUGH_ENGINES).any() and not self.roles.categories
        return [SIGNATURES, *networks] if scarce else [*networks, SIGNATURES]

    @property
    def methods(self) -> list[str]:
        """The first is the default."""
        if self.reference_spec is None:
            return self.learned_methods
        return [*(method for method in self.learned_methods if method not in REFERENCE_METHODS), *REFERENCE_METHODS]

    def uses_reference(self, method: str) -> bool:
        """Whether the reference model answers for `method`. A method that this model lacks is an error."""
        if method not in self.methods:
            needs = (
                "a learned model that has it"
                if method not in REFERENCE_METHODS
                else "a reference model (see `learn --reference`)"
            )
            raise InputError(f"the method {method!r} needs {needs}. This model has: {', '.join(self.methods)}.")
        return self.reference_spec is not None and method in REFERENCE_METHODS

    def diagnoser(self, method: str) -> Diagnoser:
        """One of the `learned_methods`, with its belief filter."""
        if method == SIGNATURES:
            return Diagnoser(self.networks["tan"], self.belief, self.trained_belief or self.belief)
        return Diagnoser(self.networks[method], self.belief)

    def healthy_label(self, method: str | None) -> str | None:
        """The answer that means healthy under `method`, if there is one."""
        return NOMINAL if self.uses_reference(method or self.methods[0]) else self.roles.nominal

    def read(self, fleet: Fleet, memory: Memory | None = None) -> Evidence:
        """The flights' condition indicators, which every learned method and the forecast share."""
        return (self.indicators or Indicators(self.roles)).read(fleet, memory)

    def diagnose(
        self,
        evidence: Evidence,
        method: str,
        priors: Mapping[str, float] | None = None,
        strict: bool = False,
        memory: Memory | None = None,
    ) -> Diagnosis:
        """Every flight's diagnosis as arrays. `refmodel.diagnose` gives a table, and explains the options."""
        if self.uses_reference(method) and self.reference:
            return self.reference.with_priors(priors).diagnose(evidence.flights, method, strict, memory)
        return self.diagnoser(method).with_priors(priors).diagnose(evidence, memory)

    def alert_threshold(self, method: str, budget: float | None) -> float | None:
        """The score past which an abnormal flight alerts. None where no label means healthy."""
        if method in self.alerts and not self.uses_reference(method):
            return self.alerts[method].threshold(budget)
        if budget is not None:
            raise InputError("an alert budget needs a model learned from three engines or more, with a healthy label.")
        return None if self.healthy_label(method) is None else -np.inf

    @property
    def handoff_method(self) -> str:
        """The method whose diagnosis steers remaining life."""
        return self.learned_methods[0] if self.handoff == "tan" else REFERENCE_HANDOFF_METHOD

    def handed_over(self, evidence: Evidence, memory: Memory | None = None) -> np.ndarray:
        """Flights x classes: the probabilities that steer remaining life. Impossible evidence gives zeros."""
        return np.nan_to_num(self.diagnose(evidence, self.handoff_method, memory=memory).probabilities)
