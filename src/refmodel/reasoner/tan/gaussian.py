"""Linear-Gaussian nodes, for features that are not binned."""

import numpy as np

from refmodel import parallel
from refmodel.data.columns import Columns, as_numbers
from refmodel.errors import InputError
from refmodel.models.network import NO_PARENT, GaussianNodes
from refmodel.reasoner.tan.options import NetworkOptions

_FLOOR = 1e-6  # Of a standardised variance, so that a constant cannot outvote everything else.


def fit_gaussian(columns: Columns, labels: np.ndarray, classes: int, options: NetworkOptions) -> GaussianNodes:
    from refmodel.reasoner.tan.structure import grow_forest, no_edges

    if options.edge_score != "bic":
        raise InputError(f"the score {options.edge_score!r} needs bins. Use bins, or the score bic.")
    values: np.ma.MaskedArray = np.ma.masked_invalid(np.column_stack(list(columns.values())))
    centre, scale = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
    scale = np.where(scale > 1e-12 * np.abs(centre), scale, np.inf)  # A constant becomes 0 in every class.
    standard = ((values - centre) / scale).filled(np.nan)
    moments = [_moments(standard[labels == label]) for label in range(classes)]
    rows, mean, variance, covariance = (np.array(part) for part in zip(*moments, strict=True))
    own = np.arange(len(columns))
    forest = no_edges(list(columns))
    if options.tree:
        explained = np.minimum(covariance**2 / (variance * variance.transpose(0, 2, 1)), 1 - _FLOOR)
        gains = -(rows * np.log1p(-explained)).sum(axis=0) / 2
        gains -= classes / 2 * np.log(np.maximum(rows.sum(axis=0), 2))
        relevance = -(rows * np.log(variance)).sum(axis=0)[own, own] * np.isfinite(scale)
        forest = grow_forest(list(columns), gains, relevance, options)
    linked = np.array(forest.parents) != NO_PARENT
    parent = np.where(linked, forest.parents, own)
    slope = linked * covariance[:, own, parent] / variance[:, parent, own]
    intercept = mean[:, own, parent] - slope * mean[:, parent, own]
    left = np.maximum(variance[:, own, parent] - slope * covariance[:, own, parent], _FLOOR)
    return GaussianNodes(forest, centre, 1 / scale, intercept.T, slope.T, left.T)


def _moments(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Entry i, j describes feature i on the rows that also have feature j.

    One extra row's worth of the overall variance keeps a class of very few rows from looking certain.
    """
    known, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    rows = known.T @ known
    mean = filled.T @ known / np.maximum(rows, 1)
    variance = ((filled**2).T @ known - rows * mean**2 + 1 / (rows + 1)) / (rows + 1e-9).clip(1)
    covariance = (filled.T @ filled - rows * mean * mean.T) / np.maximum(rows, 1)
    return rows, mean, np.maximum(variance, _FLOOR), covariance


def gaussian_log_likelihood(nodes: GaussianNodes, columns: Columns) -> np.ndarray:
    """Rows x classes."""
    raw = np.array([as_numbers(name, columns[name]) for name in nodes.forest.names])
    values = (raw - nodes.centre[:, None]) * nodes.scale[:, None]
    values[nodes.scale == 0] = np.nan
    result = np.empty((values.shape[1], nodes.slope.shape[1]))
    for block in parallel.blocks(len(result), 4096):
        result[block] = _integrate(nodes, values[:, block]).T
    return result


def _integrate(nodes: GaussianNodes, values: np.ndarray) -> np.ndarray:
    """Classes x rows of log-likelihood, from features x rows of standardised values.

    A node is N(a + b parent, v). Messages pass from the leaves up in information form, exp(h x - j x^2 / 2), in
    which a missing value is integrated out in closed form.
    """
    total = np.zeros((nodes.slope.shape[1], values.shape[1]))
    below: dict[int, np.ndarray] = {}
    for feature in reversed(nodes.forest.order):
        a, b, v = (part[feature][:, None] for part in (nodes.intercept, nodes.slope, nodes.variance))
        h, j = below.pop(feature, np.zeros(2))
        x, known, widened = values[feature], ~np.isnan(values[feature]), 1 + j * v
        seen = h * x - (j + 1 / v) * x**2 / 2 - np.log(2 * np.pi * v) / 2
        total += np.where(known, seen, (h**2 * v / widened - np.log(widened)) / 2)
        h, j = np.where(known, x / v, h / widened), np.where(known, 1 / v, j / widened)
        total += h * a - j * a**2 / 2
        parent = nodes.forest.parents[feature]
        below[parent] = below.get(parent, 0) + np.array([b * (h - j * a), j * b**2])
    return total
