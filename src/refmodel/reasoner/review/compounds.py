"""Proposals to read two monitors as one, where a TAN shows that they depend on each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from refmodel.data.columns import Column
from refmodel.models.network import Network
from refmodel.models.proposals import Change, Proposal
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.names import find
from refmodel.reasoner.reference.links import INDICTS, SILENT, combined
from refmodel.reasoner.review.labelled_flights import LabelledFlights, log_score, posterior
from refmodel.reasoner.review.link_proposals import fit_monitor
from refmodel.reasoner.tan.fitting import fit_network
from refmodel.reasoner.tan.options import NetworkOptions

_LEAST_EDGE = 10.0  # BIC gain.


def monitor_tan(spec: ReferenceSpec, labelled: LabelledFlights, readings: list[str] | None = None) -> Network:
    """The TAN over the monitors that report, and any readings asked for."""
    reporting = {name: states for name, states in labelled.reports.items() if (states != SILENT).any()}
    columns: dict[str, Column] = {
        n: pd.Categorical.from_codes(s, ["exonerates", "indicts"]) for n, s in reporting.items()
    }
    columns |= {name: labelled.readings[name] for name in readings or () if name not in columns}
    return fit_network(columns, labelled.labels.astype(np.uint16), [NOMINAL, *spec.failure_modes], NetworkOptions())


def compound_monitors(spec: ReferenceSpec, labelled: LabelledFlights, made: list[Change]) -> Iterator[Proposal]:
    """Two monitors joined by a TAN edge share evidence, which the reasoner would count twice."""
    taken = {name for name, monitor in spec.monitors.items() if monitor.pinned or monitor.members}
    taken |= {member for monitor in spec.monitors.values() for member in monitor.members}
    taken |= {n for n, monitor in spec.monitors.items() if any(spec.failure_modes[m].pinned for m in monitor.detects)}
    taken |= {change.monitor for change in made if change.when}
    if sum((states != SILENT).any() for states in labelled.reports.values()) < 2:
        return
    made = list(made)
    for first, second, gain in sorted(monitor_tan(spec, labelled).forest.edges, key=lambda edge: -edge[2]):
        pair = sorted((first, second), key=list(spec.monitors).index)
        identifier = f"compound monitor: {' / '.join(pair)}"
        if gain < _LEAST_EDGE or taken & set(pair) or identifier in spec.rejected:
            continue
        members, options = np.column_stack([labelled.reports[name] for name in pair]), []
        for field, word in (("all_of", "and"), ("any_of", "or")):
            probabilities, counts = fit_monitor(spec, combined(members, field == "all_of"), labelled)
            change = Change.model_validate({"monitor": f"_{word}_".join(pair), field: pair, **probabilities})
            options.append(
                (log_score(posterior(spec, [*made, change], labelled), labelled).sum(), word, change, counts)
            )
        merit, word, change, counts = max(options, key=lambda option: option[0])
        if merit > log_score(posterior(spec, made, labelled), labelled).sum() and not find(
            change.monitor, spec.monitors
        ):
            together = np.mean((members == INDICTS).all(axis=1)[(members == INDICTS).any(axis=1)])
            says = (
                f"{pair[0]} and {pair[1]} depend on each other whatever the fault (TAN gain {gain:.0f}; "
                f"{together:.0%} of their indictments coincide). Read them as one, {pair[0]} {word} {pair[1]}."
            )
            yield Proposal(id=identifier, kind="compound monitor", says=says, change=change, counts=counts)
            made.append(change)
            taken.update(pair)
