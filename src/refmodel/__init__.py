"""Which fault an engine has, why, and how long it will last."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # For editors and type checkers, which cannot follow `__getattr__`.
    from refmodel.data.loading.reading import read_fleet as read_fleet
    from refmodel.data.parts import Parts as Parts
    from refmodel.data.simulation.simulator import simulate as simulate
    from refmodel.errors import DataNote as DataNote
    from refmodel.errors import ImpossibleEvidence as ImpossibleEvidence
    from refmodel.errors import InputError as InputError
    from refmodel.pipeline.cluster import cluster as cluster
    from refmodel.pipeline.diagnosing import diagnose as diagnose
    from refmodel.pipeline.evaluation.accuracy import evaluate as evaluate
    from refmodel.pipeline.fleet_model import FleetModel as FleetModel
    from refmodel.pipeline.fleet_state import FleetState as FleetState
    from refmodel.pipeline.learning import learn as learn
    from refmodel.pipeline.planning import plan as plan
    from refmodel.pipeline.settings import Settings as Settings
    from refmodel.pipeline.trending import trend as trend
    from refmodel.reasoner.reference.reference_model import ReferenceModel as ReferenceModel
    from refmodel.reasoner.tan.classifiers import NaiveBayesClassifier as NaiveBayesClassifier
    from refmodel.reasoner.tan.classifiers import TANClassifier as TANClassifier
    from refmodel.reasoner.tan.cross_validation import cross_validate as cross_validate

# Names load on first use, so that `reasoner --help` needs no numeric library.
_HOMES = {
    "DataNote": "errors",
    "FleetModel": "pipeline.fleet_model",
    "FleetState": "pipeline.fleet_state",
    "ImpossibleEvidence": "errors",
    "InputError": "errors",
    "NaiveBayesClassifier": "reasoner.tan.classifiers",
    "Parts": "data.parts",
    "ReferenceModel": "reasoner.reference.reference_model",
    "Settings": "pipeline.settings",
    "TANClassifier": "reasoner.tan.classifiers",
    "cluster": "pipeline.cluster",
    "cross_validate": "reasoner.tan.cross_validation",
    "diagnose": "pipeline.diagnosing",
    "evaluate": "pipeline.evaluation.accuracy",
    "learn": "pipeline.learning",
    "plan": "pipeline.planning",
    "read_fleet": "data.loading.reading",
    "simulate": "data.simulation.simulator",
    "trend": "pipeline.trending",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'refmodel' has no attribute {name!r}")
    return getattr(import_module(f"refmodel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
