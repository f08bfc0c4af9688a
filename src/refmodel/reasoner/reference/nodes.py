"""A reference model as a Bayesian network, for other tools."""

from itertools import product

import numpy as np

from refmodel import limits
from refmodel.errors import InputError
from refmodel.models.reference import NOMINAL
from refmodel.reasoner.export.exchange import Node
from refmodel.reasoner.reference.links import SILENT, Links
from refmodel.reasoner.reference.single_fault import single_fault

_MOST_PARENTS = 16


def reference_nodes(links: Links, method: str) -> list[Node]:
    """A node per mode, or for "nb" one node `fault`. A compound monitor stands in for its members."""
    if method == "nb":
        prior = single_fault(links, np.full((1, len(links.monitors)), SILENT))
        if np.isnan(prior).any():
            raise InputError("two modes have a prior of 1, which naive Bayes cannot hold. Use noisy-or.")
        nodes = [Node("fault", (NOMINAL, *links.modes), (), prior)]
    else:
        nodes = [
            Node(m, ("absent", "present"), (), np.array([[1 - p, p]]))
            for m, p in zip(links.modes, links.prior, strict=True)
        ]
    causes = {node.name for node in nodes}
    for at, name in enumerate(links.monitors):
        if at in links.compound_of:
            continue
        own, parents = links.of(at), (0,)
        if method == "nb":
            quiet = np.full(len(links.modes) + 1, 1 - links.false_alarm[at])
            quiet[links.mode[own] + 1] = 1 - links.detection[own]
        else:
            parents = tuple(links.mode[own].tolist())
            limits.at_most(len(parents), _MOST_PARENTS, f"modes linked to {name!r}", "Export with --method nb.")
            present = np.array(list(product((0, 1), repeat=len(parents))))
            quiet = (1 - links.false_alarm[at]) * np.prod(links.escape[own] ** present, axis=1)
        title = f"{name} (monitor)" if name in causes else name
        nodes.append(Node(title, ("exonerates", "indicts"), parents, np.column_stack([quiet, 1 - quiet])))
    return nodes
