"""Which models diagnose a fleet, when `diagnose` is given one and when it is not."""

from dataclasses import replace

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.parts import Parts
from refmodel.errors import InputError, note
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.labelling.labels import labelled
from refmodel.pipeline.learning import FOLDS, fit_diagnosers, fit_model
from refmodel.pipeline.out_of_fold import OutOfFold, fit_out_of_fold
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import training_set
from refmodel.reasoner.reference.reference_model import ReferenceModel


def models_for(parts: Parts, model: FleetModel | ReferenceModel | None, settings: Settings) -> OutOfFold[FleetModel]:
    """The models that will diagnose a fleet: the one given, or else one per fold, learned from the fleet itself."""
    if isinstance(model, FleetModel):
        return OutOfFold((model,))
    if not isinstance(model, ReferenceModel | None):
        raise InputError(f"the model must come from learn, FleetModel.load or ReferenceModel.load; got {model!r}.")
    if model is not None and not _can_learn_baseline(model, parts):
        return OutOfFold((FleetModel(parts.roles).with_reference(model),))
    fleet = labelled(parts.sample, settings, model)
    fold = assign_folds(fleet.labels, FOLDS, fleet.engine, settings.seed)
    if fleet.rul is not None and settings.remaining_life:
        if training_set.enough_failures(fleet, fold):
            settings = replace(settings, horizon=settings.horizon or training_set.default_horizon(fleet))
        else:
            note("Too few engines have a known failure to judge remaining life without a model.")
            settings = replace(settings, remaining_life=False)

    def fit_fold(training: Fleet) -> FleetModel:
        if model is None:
            return fit_model(training, settings, light=True)
        return replace(fit_diagnosers(training, settings, model), networks={})

    return fit_out_of_fold(fleet, fold, fit_fold, "Learning fold by fold")


def _can_learn_baseline(model: ReferenceModel, parts: Parts) -> bool:
    if model.indicators or not parts.roles.label or not any(m.when for m in model.spec.monitors.values()):
        return False
    return bool(model.needs_baseline(parts.sample)) and len(parts.sample.units) > 1
