"""Which models diagnose a fleet, when `diagnose` is given one and when it is not."""

from dataclasses import replace

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.parts import Parts
from refmodel.errors import InputError, note
from refmodel.models.roles import Roles
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.labelling.labels import folds_of, has_no_faults, labelled, labelled_within
from refmodel.pipeline.learning import FOLDS, fit_model, fit_reference
from refmodel.pipeline.life_learning import with_limits
from refmodel.pipeline.out_of_fold import OutOfFold, check_can_hold_out, fit_out_of_fold
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import training_set
from refmodel.reasoner.reference.reference_model import ReferenceModel


def models_for(parts: Parts, model: FleetModel | ReferenceModel | None, settings: Settings) -> OutOfFold[FleetModel]:
    """The models that will diagnose a fleet: the one given, or else one per fold, learned from the fleet itself."""
    if isinstance(model, FleetModel):
        return OutOfFold((model,))
    if not isinstance(model, ReferenceModel | None):
        raise InputError(f"the model must come from learn, FleetModel.load or ReferenceModel.load; got {model!r}.")
    if model is not None:
        return _with_baselines(model, parts, settings)
    fleet = labelled(parts.sample, settings)
    fold = folds_of(fleet, FOLDS, settings.seed)
    if fleet.rul is not None and settings.remaining_life:
        if training_set.enough_failures(fleet, fold):
            settings = replace(settings, horizon=settings.horizon or training_set.default_horizon(fleet))
        else:
            note("Too few engines have a known failure to judge remaining life without a model.")
            settings = replace(settings, remaining_life=False)
    if not has_no_faults(fleet):
        check_can_hold_out(fleet, fold)

    def fit(training: Fleet) -> FleetModel:
        return fit_model(labelled_within(training, settings), settings, light=True)

    return fit_out_of_fold(fleet, fold, fit, "Learning fold by fold")


def as_it_is(model: FleetModel | ReferenceModel) -> OutOfFold[FleetModel]:
    """For a day without flights, from which nothing can be learned."""
    return OutOfFold((model if isinstance(model, FleetModel) else FleetModel(Roles()).with_reference(model),))


def _with_baselines(reference: ReferenceModel, parts: Parts, settings: Settings) -> OutOfFold[FleetModel]:
    """A reference model as it is, or with a baseline per fold if it needs one."""
    could_need = (
        reference.spec.signatures
        or reference.spec.limits
        or any(monitor.when for monitor in reference.spec.monitors.values())
    )
    if (
        reference.baseline
        or not could_need
        or not reference.needs_baseline(parts.sample)
        or len(parts.sample.units) < 2
    ):
        model = FleetModel(parts.roles).with_reference(reference)
        # These engines' own failures must not refine their forecasts.
        return OutOfFold(
            (with_limits(model, replace(parts.sample, rul=None), settings) if reference.spec.has_limits else model,)
        )
    fleet = parts.sample
    fold = assign_folds(fleet.labels, FOLDS, fleet.engine, settings.seed)

    def fit(training: Fleet) -> FleetModel:
        return with_limits(fit_reference(reference, training), training, settings)

    return fit_out_of_fold(fleet, fold, fit, "Learning a baseline fold by fold")
