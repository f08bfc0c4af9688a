"""Cross-validation of the estimators."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from refmodel.data.folds import assign_folds
from refmodel.errors import InputError, note
from refmodel.models.held_out_predictions import HeldOutPredictions
from refmodel.reasoner.tan.classifiers import NetworkClassifier
from refmodel.reasoner.tan.held_out import held_out_log_joint
from refmodel.reasoner.tan.inference import normalised


def cross_validate(
    estimator: NetworkClassifier, X: Any, y: Any, folds: Any = 10, groups: Any = None, seed: int = 0
) -> HeldOutPredictions:
    """Predict each row with bins, structure and tables learned without its fold.

    Parameters
    ----------
    estimator : A `TANClassifier` or `NaiveBayesClassifier`.
    X, y : Rows x features, and a label per row.
    folds : Their number, or a fold for each row. Folds are stratified.
    groups : An engine for each row. Each stays in one fold.
    seed : Of the folds.

    Examples
    --------
    >>> from refmodel import TANClassifier, cross_validate, simulate
    >>> flights = simulate(engines=20).flights
    >>> X, y = flights[["SmFan", "SmLPC", "SmHPC"]], flights["fault"]
    >>> cross_validate(TANClassifier(), X, y, folds=4, groups=flights["unit"]).fold_accuracies.shape
    (4,)
    """
    if not isinstance(estimator, NetworkClassifier):
        raise InputError(f"estimator must be a TANClassifier or NaiveBayesClassifier; got {estimator!r}.")
    estimator = clone(estimator)
    columns, labels = estimator.prepare(X, y)
    classes = tuple(str(name) for name in estimator.classes_)
    if np.ndim(folds):
        fold = _coded("folds", folds, len(labels))
        if not fold.any():
            raise InputError("folds must name at least two folds.")
    else:
        fold = assign_folds(labels, folds, None if groups is None else _coded("groups", groups, len(labels)), seed)
    present = np.zeros((len(classes), fold.max() + 1), bool)
    present[labels, fold] = True
    for name, count in zip(classes, present.sum(axis=1), strict=True):
        if count < present.shape[1]:
            note(f"Class {name!r} is in only {count} of the {present.shape[1]} folds.")
    joint = held_out_log_joint(columns, labels, classes, estimator.options(), fold)
    return HeldOutPredictions(classes, labels, joint.argmax(axis=1), normalised(joint), fold)


def _coded(name: str, values: Any, rows: int) -> np.ndarray:
    codes = pd.factorize(pd.Series(values), sort=True)[0]
    if len(codes) != rows or codes.min() < 0:
        raise InputError(f"{name} must have a value for each of the {rows} rows; got {(codes >= 0).sum()}.")
    return codes
