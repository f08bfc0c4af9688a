"""A reference model's evidence in words."""

import numpy as np
from scipy import sparse

from refmodel.data.timeline import Timeline
from refmodel.names import listing
from refmodel.reasoner.monitoring.wording import joined
from refmodel.reasoner.reference.links import INDICTS, Links

RECENT = 10  # Flights over which a monitor's indictments are counted for the reader.
_MOST_LISTED = 4
_BITS_SET = np.array([bits.bit_count() for bits in range(2**RECENT)], np.int8)


def recent_indictments(states: np.ndarray, lives: Timeline) -> np.ndarray:
    """Flights x monitors: on how many of the last flights each indicted."""
    order, steps = lives.side_by_side()
    history = lives.initial("indictments", np.zeros(states.shape[1], np.int16))[order]  # A bit per flight.
    counts = np.empty(states.shape, np.int16)
    for rows in steps:
        counts[rows] = history[: len(rows)] = (2 * history[: len(rows)] + (states[rows] == INDICTS)) % 2**RECENT
    lives.keep_last("indictments", counts)
    return _BITS_SET[counts]


def reports_in_words(
    links: Links,
    indicting: np.ndarray,
    probabilities: np.ndarray,
    verdict: np.ndarray,
    recent: np.ndarray | None = None,
) -> list[str]:
    """Per flight: the monitors behind the verdict, its companions and rivals, and the indictments that none explains.

    With `recent` counts, a monitor reads "egt_high 6/10", and those of every fault that is present are given.
    """
    flights, modes, monitors = len(verdict), np.array(links.modes, object), np.array(links.monitors, object)
    named = np.flatnonzero((verdict > 0) & (verdict <= len(modes)))
    strength = links.matrix(links.weights[INDICTS]).T.tocsr()  # Modes x monitors.

    shown = np.arange(len(modes)) == verdict[named, None] - 1
    shown |= (probabilities[named, 1:] > 0.5) & (recent is not None)
    own = (sparse.csr_array(shown) @ strength).tocoo()
    row, monitor = named[own.row], own.col
    counts = (indicting if recent is None else recent)[row, monitor]
    order = np.lexsort((monitor, -own.data, row))
    row, monitor, counts = (part[order[counts[order] > 0]] for part in (row, monitor, counts))
    tallies = np.array(["" if recent is None else f" {count}/{RECENT}" for count in range(RECENT + 1)], object)
    parts = [_listed(flights, row, monitors[monitor] + tallies[counts.astype(int)])]

    leading = probabilities[named, verdict[named]][:, None]
    at, mode = np.nonzero(probabilities[named, 1:] >= np.minimum(0.5, leading / 2))
    row = named[at]
    other, likely = mode != verdict[row] - 1, probabilities[row, mode + 1] > 0.6
    for word, chosen in (("also ", other & likely), ("or ", other & ~likely)):
        parts.append(_listed(flights, row[chosen], modes[mode[chosen]], word))

    unexplained = indicting.copy()
    unexplained[(sparse.csr_array((np.ones(len(row)), (row, mode)), (flights, len(modes))) @ strength).nonzero()] = (
        False
    )
    row, monitor = np.nonzero(unexplained)
    return joined(*parts, _listed(flights, row, monitors[monitor], "unexplained: "))


def _listed(flights: int, row: np.ndarray, words: np.ndarray, lead: str = "") -> list[str]:
    """Each flight's words, which come in order of row."""
    texts, spelt = [""] * flights, words.tolist()
    starts = np.flatnonzero(np.diff(row, prepend=-1)).tolist()
    for flight, start, end in zip(row[starts].tolist(), starts, [*starts[1:], len(row)], strict=False):
        texts[flight] = lead + listing(spelt[start:end], _MOST_LISTED)
    return texts
