"""The page on which an expert decides on proposals."""

import base64
import re
from typing import Any

import numpy as np

from refmodel.files import PathLike
from refmodel.models.proposals import Proposal, Proposals
from refmodel.models.reference import NOMINAL
from refmodel.pages.page import compact, write_page
from refmodel.reasoner.export import graphs
from refmodel.reasoner.review.labelled_flights import revised
from refmodel.reasoner.review.proposing import Review

_MOST_DRAWN_MONITORS = 120
_KEY = "Square: proposed indicator. Rounded: existing monitor."


def write_review_page(review: Review, proposals: Proposals, path: PathLike) -> None:
    spec = review.spec
    changes = [p.change for p in proposals.proposals if p.decision != "reject"]
    monitors, modes = revised(spec, changes), spec.failure_modes
    abridged = len(monitors) > _MOST_DRAWN_MONITORS
    if abridged:
        monitors = {change.monitor: monitors[change.monitor] for change in changes[:_MOST_DRAWN_MONITORS]}
        modes = {name: mode for name, mode in modes.items() if any(name in m.detects for m in monitors.values())}
    pictures = [
        graphs.reference_graph(modes, monitors, spec.monitors),
        graphs.network_graph(
            review.network, "fault", [n for n in review.network.features if n not in spec.monitors], key=_KEY
        ),
    ]
    write_page(
        "review.html",
        path,
        title="Review of a reference model",
        about=proposals.data,
        proposals=proposals,
        folds=review.folds,
        abridged=abridged,
        pictures=[base64.b64encode(graphs.rendered(picture, "svg")).decode() for picture in pictures],
        data={
            # The page puts the expert's decisions between these pieces of the file.
            "file": re.split(r"(?m)(?<=^  decision: )\w+$", proposals.text()),
            "plots": [_distribution(proposal, review) for proposal in proposals.proposals],
        },
    )


def _distribution(proposal: Proposal, review: Review) -> dict[str, Any]:
    """Each class's rate of indictment, and for a threshold its readings too."""
    plot: dict[str, Any] = {"counts": [{"name": name, **count.model_dump()} for name, count in proposal.counts.items()]}
    when = proposal.change.when
    values = review.labelled.reading(when.indicator) if when else None
    if when is None or values is None:
        return plot
    low, high = np.nanquantile(values, [0.002, 0.998])
    edges, series = np.linspace(low, high, 41), []
    for label, name in enumerate([NOMINAL, *review.spec.failure_modes]):
        own = values[(review.labelled.labels == label) & ~np.isnan(values)]
        if name in proposal.counts and len(own):
            series.append(
                {
                    "name": name,
                    "share": compact(100 * np.histogram(own.clip(edges[0], edges[-1]), edges)[0] / len(own), 2),
                }
            )
    limit = when.below if when.above is None else when.above
    return plot | {
        "indicator": when.indicator,
        "limit": limit,
        "bins": ((edges[1:] + edges[:-1]) / 2).tolist(),
        "series": series,
    }
