"""Learning a network: score the pairs, grow the forest, fill in the tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from refmodel.data.columns import Columns
from refmodel.errors import InputError
from refmodel.models.network import NO_PARENT, Forest, Network, Variable
from refmodel.names import choose
from refmodel.reasoner.tan import scores
from refmodel.reasoner.tan.codes import Binning, Codes, encode
from refmodel.reasoner.tan.counts import Counts, count, weighted_count
from refmodel.reasoner.tan.gaussian import fit_gaussian
from refmodel.reasoner.tan.options import NetworkOptions

_ROUNDING = 0.015  # By which rates that were rounded to whole percents may miss 1.
BACK_OFF = 2.0  # Rows' worth of trust in a feature's parent-free distribution.


def fit_network(
    columns: Columns,
    labels: np.ndarray,
    classes: Sequence[str],
    options: NetworkOptions,
    weights: np.ndarray | None = None,
) -> Network:
    return fit_networks(columns, labels, classes, [options], weights)[0]


def fit_networks(
    columns: Columns,
    labels: np.ndarray,
    classes: Sequence[str],
    variants: Sequence[NetworkOptions],
    weights: np.ndarray | None = None,
) -> list[Network]:
    """Several networks from one table of counts. The first variant settles the bins, and whether pairs are counted."""
    first = variants[0]
    check_names(columns, first)
    # Cuts and Gaussian nodes take each row as often as its weight says. The tables take the weights themselves.
    rows = slice(None) if weights is None else _repeated(weights)
    repeated = {name: column[rows] for name, column in columns.items()}
    (variables,) = Binning(repeated, labels[rows], first.bins).variables()
    counts = count_variables(variables, encode(variables, columns, len(labels)), labels, len(classes), first, weights)
    networks = [from_counts(counts, variables, classes, options) for options in variants]
    unbinned = {name: column for name, column in repeated.items() if name not in networks[0].forest.names}
    if not unbinned:
        return networks
    for a, b in first.required:
        if (choose(a, columns, "feature") in unbinned) != (choose(b, columns, "feature") in unbinned):
            raise InputError(f"the edge {a} - {b} joins a category to an unbinned number. Use bins.")
    return [
        replace(network, gaussian=fit_gaussian(unbinned, labels[rows], len(classes), options))
        for network, options in zip(networks, variants, strict=True)
    ]


def _repeated(weights: np.ndarray) -> np.ndarray:
    """Rows by systematic resampling, which is exact for whole weights that add up to no more than the cap."""
    total = np.cumsum(weights) * min(1, max(10 * len(weights), 10**6) / weights.sum())
    return np.repeat(np.arange(len(weights)), np.diff(np.ceil(total - 1e-9), prepend=0).astype(int))


def check_names(columns: Columns, options: NetworkOptions) -> None:
    named = [name for edge in (*options.required, *options.forbidden) for name in edge]
    for name in named + ([] if options.root is None else [options.root]):
        choose(name, columns, "feature")


def count_variables(
    variables: Sequence[Variable],
    codes: Codes,
    labels: np.ndarray,
    classes: int,
    options: NetworkOptions,
    weights: np.ndarray | None = None,
) -> Counts:
    sizes = [variable.size for variable in variables]
    if weights is None:
        return count(codes, labels, sizes, classes, options.tree)
    return weighted_count(codes, labels, sizes, classes, weights)


def from_counts(
    counts: Counts, variables: Sequence[Variable], classes: Sequence[str], options: NetworkOptions
) -> Network:
    forest = _forest(counts, [variable.name for variable in variables], options)
    spans, tables = counts.spans, []
    for span, parent in zip(spans, forest.parents, strict=True):
        table = _shares(counts.singles[:, None, span] + scores.ALPHA)
        if parent != NO_PARENT:
            table = _shares(counts.pairs[:, spans[parent], span] + BACK_OFF * table)
        tables.append(table)
    prior = with_rates(_shares(counts.classes), classes, options.priors or {})
    return Network(tuple(classes), prior, tuple(variables), forest, tuple(tables))


def _forest(counts: Counts, names: list[str], options: NetworkOptions) -> Forest:
    from refmodel.reasoner.tan.structure import grow_forest, no_edges  # Prediction needs no networkx.

    if not options.tree or not names:
        return no_edges(names)
    gains = (
        scores.bayes_gains(counts)
        if options.edge_score == "bayes"
        else scores.bic_gains(counts, options.edge_score == "paper")
    )
    return grow_forest(names, gains, scores.relevance(counts), options)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def with_rates(prior: np.ndarray, classes: Sequence[str], rates: Mapping[str, float]) -> np.ndarray:
    """Set the named classes' priors. The others share what is left, in their old proportions."""
    if not rates:
        return prior
    given = np.full(len(classes), np.nan)
    for name, rate in rates.items():
        if not 0 <= rate <= 1:
            raise InputError(f"the prior of {name!r} must lie from 0 to 1; got {rate}.")
        given[classes.index(choose(name, classes, "class"))] = rate
    free, left = np.isnan(given), 1 - np.nansum(given)
    if not free.any() and abs(left) < _ROUNDING:
        return given / given.sum()
    if left < -1e-9 or (left > 1e-6 and not prior[free].any()):
        raise InputError(f"the priors add up to {1 - left:g}. With the unnamed classes they must make 1.")
    given[free] = max(left, 0) * prior[free] / (prior[free].sum() or 1)
    return given
