"""Choosing what to draw or export from a model."""

import graphviz

from refmodel.data.fleet import Fleet
from refmodel.data.parts import Parts
from refmodel.errors import InputError, note
from refmodel.models.network import Network
from refmodel.models.roles import Roles
from refmodel.names import choose, find, key
from refmodel.pipeline import learning
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.fleet_model import BINNED, SIGNATURES, FleetModel
from refmodel.pipeline.labelling.labels import check_two_classes, labelled
from refmodel.pipeline.settings import Settings
from refmodel.reasoner.export import graphs
from refmodel.reasoner.monitoring.learned import LearnedDiagnoser
from refmodel.reasoner.reference.reference_model import ReferenceModel


def learn_to_draw(fleet: Fleet, settings: Settings, fault: str = "all") -> FleetModel:
    """Networks for all faults, or for one against nominal."""
    fleet = check_two_classes(labelled(Parts.of(fleet).sample, settings))
    if key(fault) != "all":
        fleet = fleet.against_nominal(choose(fault, fleet.faults, "fault"))
    return learning.fit_diagnosers(fleet, settings, None)


def network_for(model: FleetModel | ReferenceModel, method: str | None) -> Network | ReferenceModel:
    if isinstance(model, ReferenceModel):
        model = FleetModel(Roles()).with_reference(model)
    diagnoser = model.diagnoser(DiagnoseOptions(method))
    if not isinstance(diagnoser, LearnedDiagnoser) and model.reference:
        return model.reference
    if not isinstance(diagnoser, LearnedDiagnoser) or diagnoser.network is None:
        raise InputError("this model was learned without faults, so it has no network. See `reasoner trend`.")
    if method == SIGNATURES:
        raise InputError("the method 'signatures' has no network. Choose tan or nb, or see `reasoner trend`.")
    return diagnoser.network


def network_to_export(model: FleetModel | ReferenceModel, method: str | None) -> Network | ReferenceModel:
    part = network_for(model, method)
    if isinstance(model, FleetModel) and isinstance(part, Network) and BINNED + (method or "tan") in model.networks:
        note("These formats lack the Gaussian nodes of this model, so the file has bins of the same features.")
        return model.networks[BINNED + (method or "tan")]
    return part


def draw(model: FleetModel | ReferenceModel, method: str | None = None, fault: str = "all") -> graphviz.Digraph:
    part = network_for(model, method)
    if isinstance(part, ReferenceModel):
        modes, monitors = part.spec.failure_modes, part.spec.monitors
        if key(fault) != "all":
            name = choose(fault, modes, "failure mode")
            modes = {name: modes[name]}
            monitors = {title: m for title, m in monitors.items() if name in m.detects}
        return graphs.reference_graph(modes, monitors)
    assert isinstance(model, FleetModel)
    if key(fault) != "all" and not (len(part.classes) == 2 and find(fault, part.classes)):
        raise InputError(
            "a learned model has one network for all faults. For one fault's, give DATA in place of --model."
        )
    marks = [("Simulated data.", model.simulated), ("Model-labelled.", model.model_labelled)]
    caption, learned = " ".join(text for text, true in marks if true), model.main_indicators.learned
    formulas = learned.formulas if learned else None
    return graphs.network_graph(part, model.roles.label or "fault", model.roles.indicators, caption, formulas=formulas)
