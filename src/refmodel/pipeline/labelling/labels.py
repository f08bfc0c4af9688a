"""Choosing where a fleet's labels come from."""

from dataclasses import replace

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.folds import assign_folds
from refmodel.errors import InputError, note
from refmodel.names import listing
from refmodel.pipeline.labelling.discovery import discover_modes
from refmodel.pipeline.labelling.onsets import from_findings
from refmodel.pipeline.settings import Settings
from refmodel.reasoner.reference.reference_model import ReferenceModel


def labelled(fleet: Fleet, settings: Settings, reference: ReferenceModel | None = None) -> Fleet:
    """The fleet with a label per flight: its own, or else model-labelled from findings or failures.

    A fleet with none of those stays as it is. So does one whose faults the signatures of `reference` will name.
    """
    failures = fleet.rul is not None and not np.isnan(fleet.rul).all()
    if fleet.removal is not None:
        fleet = from_findings(fleet)
        doubtful = np.sum(fleet.labels == UNLABELLED)
        left_out = f"; {doubtful:,} doubtful ones near onsets are left out" if doubtful else ""
        note(f"Flights are model-labelled from the findings{left_out}.")
    elif failures and has_no_faults(fleet) and not (reference and reference.spec.signatures):
        fleet = discover_modes(fleet, settings.mode_names, settings.seed)
        note(f"Flights are model-labelled, with modes found from their failures: {listing(fleet.classes[1:])}.")
    if reference is None and not has_no_faults(fleet):
        check_two_classes(fleet)
    return fleet


def has_no_faults(fleet: Fleet) -> bool:
    """Whether flights have no labels, or only the healthy one."""
    return bool(np.all(fleet.labels < 0) or (fleet.roles.nominal is not None and np.all(fleet.labels <= 0)))


def check_two_classes(fleet: Fleet) -> Fleet:
    present = [fleet.classes[label] for label in np.unique(fleet.labels[fleet.labels >= 0])]
    if len(present) < 2:
        found = f"every flight is labelled {present[0]!r}, a single class" if present else "no flight has a label"
        raise InputError(f"{found}. This needs two classes or more: see --label and --findings.", fleet.source)
    return fleet


def labelled_within(training: Fleet, settings: Settings) -> Fleet:
    """Part of a model-labelled fleet, with its labels inferred again from these engines alone.

    Modes found from failures take the name that most of their flights had.
    """
    if not training.model_labelled:
        return training
    fresh = replace(training, model_labelled=False, labels=np.full(len(training), UNLABELLED, np.int16))
    if training.removal is not None:
        return from_findings(fresh)
    found = discover_modes(fresh, (), settings.seed).labels
    names = [
        np.bincount(training.labels[(found == mode) & (training.labels > 0)], minlength=2)[1:].argmax() + 1
        for mode in range(1, found.max() + 1)
    ]
    return replace(training, labels=np.array([0, *names, UNLABELLED], np.int16)[found])


def folds_of(fleet: Fleet, folds: int, seed: int) -> np.ndarray:
    """Folds of whole engines. Inferred labels have no say, so no engine's later flights choose who judges it."""
    given = np.zeros(len(fleet), np.int16) if fleet.removal is None else fleet.removal
    return assign_folds(given if fleet.model_labelled else fleet.labels, folds, fleet.engine, seed)
