"""A learned fleet model: everything that `diagnose` needs, in one file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Evidence, Indicators
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.models.alerts import Alerts
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.network import Network
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.models.roles import Roles
from refmodel.models.storage import archive
from refmodel.names import find
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.prognostics import ensemble
from refmodel.prognostics.forecaster import Forecaster
from refmodel.prognostics.limit_forecaster import LimitForecaster
from refmodel.reasoner.monitoring.belief import BeliefFilter
from refmodel.reasoner.monitoring.calibration import Calibration
from refmodel.reasoner.monitoring.choosing import NETWORKS, SIGNATURES, Choices, signatures_lead
from refmodel.reasoner.monitoring.learned import LearnedDiagnoser
from refmodel.reasoner.monitoring.verdicts import Diagnoser
from refmodel.reasoner.reference.diagnoser import ReferenceDiagnoser
from refmodel.reasoner.reference.each_alone import EachAloneDiagnoser
from refmodel.reasoner.reference.inference import METHODS as REFERENCE_METHODS
from refmodel.reasoner.reference.learned_content import learned_modes, learned_monitors
from refmodel.reasoner.reference.reference_model import ReferenceModel

REFERENCE = "reference"
BINNED = "binned "  # Before a method's name.
_KIND = "fleet model"


@dataclass(frozen=True)
class FleetModel:
    """What `learn` returns, and `diagnose` takes. It is made by `learn` or `FleetModel.load`, not by hand.

    Parameters
    ----------
    roles : What each column is for. Give it to `read_fleet` as `like`.
    indicators : The baseline and the health model, which turn readings into condition indicators.
    networks : The learned networks, under "tan" and "nb". Beside Gaussian ones stand "binned" ones, for export.
    belief : How belief carries from flight to flight.
    trained_belief : The same before any priors were given, if some were.
    alerts : Each learned method's alert thresholds.
    choices : The settings that held-out engines chose, and each learned method's calibration.
    reference_spec, reference_indicators : An expert's model, and its baseline.
    forecaster, limit_forecaster : The model of remaining life: from failures, or else from the expert's limits.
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
    networks: dict[str, Network] = field(default_factory=dict)
    belief: BeliefFilter | None = None
    trained_belief: BeliefFilter | None = None
    alerts: dict[str, Alerts] = field(default_factory=dict)
    choices: Choices = field(default_factory=Choices)
    reference_spec: ReferenceSpec | None = None
    reference_indicators: Indicators | None = None
    forecaster: Forecaster | None = None
    limit_forecaster: LimitForecaster | None = None
    handoff: str = "tan"
    simulated: bool = False
    model_labelled: bool = False
    format_1: str = ""

    def __repr__(self) -> str:
        return f"<FleetModel for {', '.join(self.methods)}{' and remaining life' if self.life else ''}>"

    @staticmethod
    def load(path: PathLike) -> "FleetModel":
        """Read a model from `path`, as this release or an earlier one saved it."""
        model, members = archive.load(path, _KIND, FleetModel)
        if model.forecaster is None:
            return model
        forecaster = replace(model.forecaster, members=members)
        if ensemble.usable() and not forecaster.is_whole():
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
        return replace(self, reference_spec=reference.spec, reference_indicators=reference.baseline)

    def with_alerts(self, alerts: Mapping[str, Alerts]) -> "FleetModel":
        """The same model with these thresholds by method. A reference model's stay with its baseline."""
        own, baseline = (
            {method: found for method, found in alerts.items() if method != REFERENCE},
            self.reference_indicators,
        )
        return replace(
            self, alerts=own, reference_indicators=baseline and replace(baseline, alerts=alerts.get(REFERENCE))
        )

    def to_reference(self) -> ReferenceModel:
        """What was learned, as a reference model: each fault's signature and rate, and any monitors' probabilities.

        An expert's model that was kept with this one stays, and gains what it lacks.
        """
        content = self.reference_spec.model_dump(exclude_defaults=True) if self.reference_spec else {}
        if self.networks and self.indicators and self.roles.nominal is not None:
            modes, stated = (
                learned_modes(self.networks["nb"], self.belief, self.indicators),
                content.get("failure_modes", {}),
            )
            monitors = content.get("monitors") or learned_monitors(self.networks["nb"], modes)
            modes = {find(name, stated) or name: mode for name, mode in modes.items()}
            merged = {name: modes.get(name, {}) | stated.get(name, {}) for name in stated | modes}
            merged |= {name: mode for name, mode in stated.items() if "signature" in mode}
            content |= {"failure_modes": merged, "monitors": monitors}
        if not (
            content.get("monitors") or any("signature" in mode for mode in content.get("failure_modes", {}).values())
        ):
            raise InputError(
                "this model has neither signatures nor monitors to write. Signatures are learned from engines with "
                "sensors, a healthy label and labelled faults; monitors from columns of pass and fail."
            )
        marks = [
            word for word, true in (("simulated", self.simulated), ("model-labelled", self.model_labelled)) if true
        ]
        content.setdefault("description", f"Learned from {', '.join(marks)}{' ' * bool(marks)}flights.")
        spec = ReferenceModel.from_dict(content).spec
        learned = self.indicators and replace(self.indicators, alerts=self.alerts.get(SIGNATURES))
        return ReferenceModel(spec, self.reference_indicators or (learned if spec.signatures else None))

    def with_priors(self, rates: Mapping[str, float] | None) -> "FleetModel":
        """The same model for a fleet whose faults have these rates, as {name: rate}."""
        if not rates:
            return self
        if self.reference and not self.networks:
            return self.with_reference(self.reference.with_priors(rates))
        rated = {method: self.learned(method).with_priors(rates) for method in self.learned_methods}
        tan = rated["tan"]
        assert tan.network
        return replace(
            self,
            networks={name: replace(own, prior=tan.network.prior) for name, own in self.networks.items()},
            belief=tan.belief,
            trained_belief=self.trained_belief or self.belief,
            choices=replace(self.choices, calibrations={method: own.calibration for method, own in rated.items()}),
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
        if not (self.indicators and self.indicators.health):
            return networks
        return [SIGNATURES, *networks] if signatures_lead(self.indicators) else [*networks, SIGNATURES]

    @property
    def methods(self) -> list[str]:
        """The first is the default."""
        if self.reference_spec is None:
            return self.learned_methods
        return [*(method for method in self.learned_methods if method not in REFERENCE_METHODS), *REFERENCE_METHODS]

    @property
    def classes(self) -> tuple[str, ...]:
        """The answers of the default method, other than `unknown`."""
        if self.networks or self.reference is None:
            return self.learned(self.methods[0]).classes
        return (NOMINAL, *self.reference.links.modes)

    def diagnoser(self, options: DiagnoseOptions) -> Diagnoser:
        """The method that `options` ask for, with their priors. One that this model lacks is an error."""
        method = options.method or self.methods[0]
        if method not in self.methods:
            by_reference = method in REFERENCE_METHODS
            needs = "a reference model (see `learn --reference`)" if by_reference else "a learned model that has it"
            raise InputError(f"the method {method!r} needs {needs}. This model has: {', '.join(self.methods)}.")
        if self.reference is None or method not in REFERENCE_METHODS:
            if options.each_alone:
                raise InputError("--each-alone is for the methods of a reference model: noisy-or, w and nb.")
            return self.learned(method).with_priors(options.priors)
        return diagnoser_of_reference(self.reference, replace(options, method=method), self.roles.unit is not None)

    def learned(self, method: str) -> LearnedDiagnoser:
        """One of the `learned_methods`, with its belief filter."""
        network = self.networks.get("tan" if method == SIGNATURES else method)
        trained = (self.trained_belief or self.belief) if method == SIGNATURES else None
        calibration = self.choices.calibrations.get(method, Calibration())
        return LearnedDiagnoser(network, self.roles.nominal, self.alerts.get(method), self.belief, trained, calibration)

    @property
    def main_indicators(self) -> Indicators:
        """Those of the default method, which the forecast and the trends share."""
        return self.indicators or (self.reference and self.reference.indicators) or Indicators(self.roles)

    def read(self, fleet: Fleet, memory: Memory | None = None) -> Evidence:
        """The flights' condition indicators."""
        return self.main_indicators.read(fleet, memory)

    @property
    def life(self) -> Forecaster | LimitForecaster | None:
        """Whichever forecasts remaining life."""
        return self.forecaster if self.forecaster and ensemble.usable() else self.limit_forecaster

    def without_life(self) -> "FleetModel":
        """The same model, for diagnosis alone."""
        return replace(self, forecaster=None, limit_forecaster=None)

    @property
    def handoff_method(self) -> str:
        """The method whose diagnosis steers remaining life."""
        return self.learned_methods[0] if self.handoff == "tan" else REFERENCE_METHODS[0]

    def handed_over(
        self, evidence: Evidence, priors: Mapping[str, float] | None = None, memory: Memory | None = None
    ) -> tuple[Evidence, Diagnosis]:
        """What steers remaining life: the evidence of the `handoff_method`, and its diagnosis."""
        if self.handoff == "tan" or self.reference is None:
            return evidence, self.learned(self.handoff_method).with_priors(priors).diagnose(evidence, memory)
        own = (
            self.reference.with_priors(priors).evidence(evidence, memory)
            if self.reference.spec.signatures
            else evidence
        )
        return own, self.diagnoser(DiagnoseOptions(self.handoff_method, priors=priors)).diagnose(own, memory)


def diagnoser_of_reference(
    reference: ReferenceModel, options: DiagnoseOptions, tracked: bool
) -> EachAloneDiagnoser | ReferenceDiagnoser:
    """Rows that are not `tracked` flights of engines are each judged alone."""
    reference, method = reference.with_priors(options.priors), options.method or REFERENCE_METHODS[0]
    if options.each_alone or not tracked:
        return EachAloneDiagnoser(reference, method, options.strict)
    return ReferenceDiagnoser(reference, method, options.strict)
