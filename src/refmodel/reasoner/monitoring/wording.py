"""Evidence in words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from refmodel.data.columns import Column, Columns
from refmodel.data.fleet import Fleet
from refmodel.errors import note
from refmodel.models.network import Network
from refmodel.names import listing
from refmodel.reasoner.tan.codes import encode
from refmodel.reasoner.tan.inference import marginal_tables

MOST_NAMED = 3
NO_READINGS = "no usable readings on this flight"


def weightiest(network: Network, columns: Columns, verdict: np.ndarray, rival: np.ndarray, unit: str) -> list[str]:
    """The features that on their own speak most for the verdict against its rival, with their values."""
    codes = encode(network.variables, columns, len(verdict))
    logs = (np.pad(np.log(table), ((0, 0), (0, 1))) for table in marginal_tables(network))
    weights = [table[verdict, own] - table[rival, own] for table, own in zip(logs, codes, strict=True)]
    if unit:  # Bins make every large drift weigh the same, and denoising lends weight to sensors that barely moved.
        sizes = (np.abs(columns[v.name]) if v.categories is None else 3 for v in network.variables)
        weights = [weight * size for weight, size in zip(weights, sizes, strict=True)]
    if network.gaussian:
        nodes = network.gaussian
        weights += [
            np.abs(columns[n] - c) * s for n, c, s in zip(nodes.forest.names, nodes.centre, nodes.scale, strict=True)
        ]
    return top(np.nan_to_num(np.array(weights).T), network.features, [columns[n] for n in network.features], unit)


def top(weights: np.ndarray, names: Sequence[str], values: Sequence[Column], unit: str) -> list[str]:
    """Per row, the few columns of greatest positive weight, as "name value"."""
    best = np.argsort(-weights, axis=1, kind="stable")[:, :MOST_NAMED]
    counted = np.take_along_axis(weights, best, axis=1) > 0
    words = np.full(best.shape, "", object)
    for column in np.unique(best[counted]):
        row, rank = np.nonzero((best == column) & counted)
        cells = values[column][row]
        codes, found = pd.factorize(cells.round(1) if unit and isinstance(cells, np.ndarray) else cells)
        form = "{}" if isinstance(cells, pd.Categorical) else f"{{:+.1f}} {unit}" if unit else "{:.6g}"
        phrases = np.array([*(f"{names[column]} {form.format(value)}" for value in found), names[column]], object)
        words[row, rank] = phrases[codes]
    return [", ".join(filter(None, row)) for row in words.tolist()]


def why_blank(fleet: Fleet, outside: np.ndarray, rows: np.ndarray) -> list[str]:
    """Why each of these flights has no evidence. `outside` is flights x conditions."""
    far = top(outside[rows].astype(float), fleet.roles.conditions, list(fleet.conditions[rows].T), "")
    return [f"conditions outside those seen in training: {text}" if text else NO_READINGS for text in far]


def note_blank_flights(fleet: Fleet, outside: np.ndarray) -> None:
    names = np.array(fleet.roles.conditions)
    if (empty := np.isnan(fleet.conditions).all(axis=0)).any():
        note(f"Flights without {listing(names[empty])} give no evidence.")
    if outside.any():
        far = listing(names[outside.any(axis=0)])
        note(f"Some flights have {far} far outside the training data, so their evidence is unknown.")
