"""Which fault an engine has, why, and how long it will last."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `reasoner --help` needs no numeric library.
_HOMES = {
    "DataNote": "errors",
    "FleetModel": "pipeline.model",
    "FleetState": "pipeline.updating",
    "ImpossibleEvidence": "errors",
    "InputError": "errors",
    "NaiveBayesClassifier": "reasoner.classifiers",
    "Parts": "data.parts",
    "ReferenceModel": "reasoner.reference.model",
    "Settings": "pipeline.settings",
    "TANClassifier": "reasoner.classifiers",
    "cluster": "pipeline.cluster",
    "cross_validate": "reasoner.cross_validation",
    "diagnose": "pipeline.diagnosis",
    "evaluate": "pipeline.evaluation",
    "learn": "pipeline.learning",
    "read_fleet": "data.reading",
    "simulate": "data.simulator",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'refmodel' has no attribute {name!r}")
    return getattr(import_module(f"refmodel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
