"""The log-joint of class and evidence, from which every prediction follows."""

from collections import defaultdict

import numpy as np

from refmodel import parallel
from refmodel.data.columns import Columns
from refmodel.models.network import NO_PARENT, Network
from refmodel.reasoner.tan.codes import Codes, encode
from refmodel.reasoner.tan.gaussian import gaussian_log_likelihood

_BLOCK_CELLS = 2**16  # Rows x classes that stay in cache.


def log_likelihood(network: Network, columns: Columns, rows: int) -> np.ndarray:
    """ln P(evidence | class), rows x classes."""
    result = coded_log_likelihood(network, encode(network.variables, columns, rows), rows)
    if network.gaussian:
        result += gaussian_log_likelihood(network.gaussian, columns)
    return result


def log_prior(network: Network) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(network.prior)


def normalised(log_joint: np.ndarray) -> np.ndarray:
    """Probabilities that add up to 1 along the last axis."""
    weights = np.exp(log_joint - log_joint.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def coded_log_likelihood(network: Network, codes: Codes, rows: int) -> np.ndarray:
    """Rows x classes, from the discrete features alone."""
    result = np.zeros((rows, len(network.classes)))
    sizes = [variable.size for variable in network.variables]
    lookups = _lookups(network, sizes, merge_up_to=min(2048, len(result) // 8, 2**14 // result.shape[1]))

    gaps = any(column.max(initial=0) == size for column, size in zip(codes, sizes, strict=True))

    def fill(block: slice) -> None:
        part, total = [column[block] for column in codes], result[block]
        term = np.empty_like(total)
        for features, table in lookups:
            total += table.take(_cell(part, features, sizes, len(table)), axis=0, out=term, mode="clip")
        if gaps:
            _sum_out_missing(network, np.array(part), total)

    parallel.each(fill, parallel.blocks(len(result), _BLOCK_CELLS // result.shape[1]), len(codes) * rows)
    return result


def marginal_tables(network: Network) -> list[np.ndarray]:
    """P(state | class) of each feature on its own: classes x states."""
    tables = [table[:, 0] for table in network.tables]
    for feature in network.forest.order:
        if (parent := network.forest.parents[feature]) != NO_PARENT:
            tables[feature] = np.einsum("cp,cps->cs", tables[parent], network.tables[feature])
    return tables


def _family(network: Network, feature: int) -> tuple[tuple[int, ...], np.ndarray]:
    """A feature's log table by [parent's code,] code and class. It is 0 where either code is missing."""
    classes, parent_states, states = network.tables[feature].shape
    table = np.zeros((parent_states + 1, states + 1, classes))
    table[:-1, :-1] = np.log(network.tables[feature]).transpose(1, 2, 0)
    parent = network.forest.parents[feature]
    return ((feature,), table[0]) if parent == NO_PARENT else ((parent, feature), table)


def _lookups(network: Network, sizes: list[int], merge_up_to: int) -> list[tuple[tuple[int, ...], np.ndarray]]:
    """Neighbours' tables summed into one, since a look-up costs the same whatever it holds."""
    merged: list[tuple[tuple[int, ...], np.ndarray]] = []
    holder: dict[int, int] = {}  # The latest table that each feature is in.
    for feature in network.forest.order:
        family, table = _family(network, feature)
        parent = network.forest.parents[feature]
        members, held = merged[holder[parent]] if parent in holder else ((), table)
        if members and held[..., 0].size * (sizes[feature] + 1) <= merge_up_to:
            shape = [sizes[member] + 1 if member == parent else 1 for member in members]
            merged[holder[parent]] = (*members, feature), held[..., None, :] + table.reshape(*shape, *table.shape[-2:])
        else:
            holder[parent] = len(merged)
            merged.append((family, table))
        holder[feature] = holder[parent]
    return [(members, table.reshape(-1, table.shape[-1])) for members, table in merged]


def _cell(codes: Codes, features: tuple[int, ...], sizes: list[int], cells: int) -> np.ndarray:
    index = codes[features[0]].astype(np.uint8 if cells <= 256 else np.uint16)
    for feature in features[1:]:
        index *= sizes[feature] + 1
        index += codes[feature]
    return index


def _sum_out_missing(network: Network, codes: np.ndarray, total: np.ndarray) -> None:
    """Add what the tables left out, by passing messages from the leaves through the missing cells alone."""
    missing = [np.flatnonzero(row == v.size) for row, v in zip(codes, network.variables, strict=True)]
    below: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(()))  # States x missing rows x classes, in logs.
    for feature in reversed(network.forest.order):
        parent, rows = network.forest.parents[feature], missing[feature]
        table = network.tables[feature].transpose(2, 1, 0)  # States x parent's states x classes.
        orphans = missing[parent] if parent != NO_PARENT else rows[:0]
        if len(orphans):
            padded = np.concatenate([np.log(table), np.zeros_like(table[:1])]).transpose(1, 0, 2)
            below[parent] = below[parent] + padded.take(codes[feature, orphans], axis=1)
        if feature not in below:
            continue  # A missing leaf sums to 1.
        message = below.pop(feature)
        peak = message.max(axis=0)
        weights = np.exp(message - peak)
        given = codes[parent, rows] if parent != NO_PARENT else np.zeros(len(rows), np.uint8)
        known = given < table.shape[1]
        summed = np.einsum("src,src->rc", table.take(given, axis=1, mode="clip"), weights)
        total[rows] += peak + np.log(summed) * known[:, None]
        if not known.all():
            passed = np.log(np.einsum("spc,src->prc", table, weights[:, ~known]))
            below[parent][:, np.searchsorted(orphans, rows[~known])] += passed
