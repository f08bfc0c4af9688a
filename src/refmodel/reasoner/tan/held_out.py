"""Each row's log-joint under the network learned without its fold."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from refmodel import limits, parallel
from refmodel.data.columns import Columns
from refmodel.reasoner.tan.codes import Binning, encode, rows_of
from refmodel.reasoner.tan.counts import Counts
from refmodel.reasoner.tan.fitting import check_names, count_variables, fit_network, from_counts
from refmodel.reasoner.tan.inference import coded_log_likelihood, log_likelihood, log_prior
from refmodel.reasoner.tan.options import NetworkOptions


def held_out_log_joint(
    columns: Columns, labels: np.ndarray, classes: Sequence[str], options: NetworkOptions, fold: np.ndarray
) -> np.ndarray:
    check_names(columns, options)
    binning = Binning(columns, labels, options.bins)
    held = [np.flatnonzero(fold == number) for number in range(fold.max() + 1)]
    if options.bins is None:
        results = [_refitted(columns, labels, classes, options, rows) for rows in held]
    elif binning.free:
        results = _with_bins_per_fold(binning, classes, options, fold)
    else:
        results = _with_fixed_bins(binning, classes, options, held)
    joint = np.empty((len(labels), len(classes)))
    for rows, result in zip(held, results, strict=True):
        joint[rows] = result
    return joint


def _refitted(
    columns: Columns, labels: np.ndarray, classes: Sequence[str], options: NetworkOptions, rows: np.ndarray
) -> np.ndarray:
    kept = np.delete(np.arange(len(labels)), rows)
    network = fit_network({name: c[kept] for name, c in columns.items()}, labels[kept], classes, options)
    return log_prior(network) + log_likelihood(network, {n: c[rows] for n, c in columns.items()}, len(rows))


def _with_bins_per_fold(
    binning: Binning, classes: Sequence[str], options: NetworkOptions, fold: np.ndarray
) -> list[np.ndarray]:
    training = [fold != number for number in range(fold.max() + 1)]
    variables = binning.variables(training)

    def log_joint_of_fold(number: int) -> np.ndarray:
        kept = training[number]
        codes = encode(variables[number], binning.columns, len(fold))
        counts = count_variables(
            variables[number], [column[kept] for column in codes], binning.labels[kept], len(classes), options
        )
        held = np.flatnonzero(~kept)
        network = from_counts(counts, variables[number], classes, options)
        return log_prior(network) + coded_log_likelihood(network, rows_of(codes, held), len(held))

    return parallel.each(log_joint_of_fold, range(len(training)), 8 * len(fold) * len(binning.columns))


def _with_fixed_bins(
    binning: Binning, classes: Sequence[str], options: NetworkOptions, held: list[np.ndarray]
) -> list[np.ndarray]:
    """With the bins settled, a fold's training counts are the total less its own."""
    (variables,) = binning.variables()
    codes = encode(variables, binning.columns, len(binning.labels))
    size = len(codes) * len(binning.labels)
    parts = parallel.each(lambda rows: rows_of(codes, rows), held, size)

    def own_counts(number: int) -> Counts:
        return count_variables(variables, parts[number], binning.labels[held[number]], len(classes), options)

    def log_joint_of_fold(number: int) -> np.ndarray:
        network = from_counts(total - (kept[number] if kept else own_counts(number)), variables, classes, options)
        return log_prior(network) + coded_log_likelihood(network, parts[number], len(held[number]))

    # Wide tables count each fold twice rather than hold every fold's counts at once.
    roomy = len(held) * len(classes) * sum(v.size for v in variables) ** 2 < limits.COUNT_CELLS // 16
    kept = parallel.each(own_counts, range(len(held)), size) if roomy else []
    total = reduce(add, kept) if kept else count_variables(variables, codes, binning.labels, len(classes), options)
    return parallel.each(log_joint_of_fold, range(len(held)), size)
