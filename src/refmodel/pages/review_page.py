"""The page on which an expert decides on proposals."""

import base64
import re
from typing import Any

import numpy as np

from refmodel.files import PathLike
from refmodel.models.proposals import Change, ModeChange, Proposal, Proposals
from refmodel.models.reference import NOMINAL
from refmodel.pages.page import compact, write_page
from refmodel.pipeline.review.reviewing import Review
from refmodel.reasoner.export import graphs
from refmodel.reasoner.review.edits import revised

_MOST_DRAWN = 120
_KEY = "Square: proposed indicator. Rounded: existing monitor."


def write_review_page(review: Review, proposals: Proposals, path: PathLike) -> None:
    spec = review.spec
    standing = [proposal for proposal in proposals.proposals if proposal.decision != "reject"]
    new = revised(spec, standing)
    monitors, modes = new.monitors, new.failure_modes
    abridged = len(monitors) + len(new.signatures) > _MOST_DRAWN
    if abridged:
        changes = [proposal.change for proposal in standing[:_MOST_DRAWN]]
        monitors = {change.monitor: monitors[change.monitor] for change in changes if isinstance(change, Change)}
        shown = {change.mode for change in changes if isinstance(change, ModeChange)}
        modes = {
            name: modes[name] for name in modes if name in shown or any(name in m.detects for m in monitors.values())
        }
    pictures = [graphs.reference_graph(modes, monitors, spec)]
    if network := review.network:
        proposed = [name for name in network.features if name not in spec.monitors]
        pictures.append(graphs.network_graph(network, "fault", proposed, legend=_KEY))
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
    when = proposal.change.when if isinstance(proposal.change, Change) else None
    if when is None or review.labelled is None or (values := review.labelled.reading(when.indicator)) is None:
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
