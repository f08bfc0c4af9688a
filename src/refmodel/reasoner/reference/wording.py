"""A reference model's evidence in words."""

import numpy as np

from refmodel.names import listing
from refmodel.reasoner.reference.links import INDICTS, Links


def evidence_in_words(links: Links, states: np.ndarray, probabilities: np.ndarray, verdict: int) -> str:
    indicting = set(np.flatnonzero(states == INDICTS).tolist())
    if np.isnan(probabilities[0]):
        named = listing(links.monitors[at] for at in sorted(indicting))
        return f"impossible under the model; indicting: {named or 'none'}"
    if verdict >= len(probabilities):
        return "no monitor reported"
    parts = []
    if verdict:
        close = np.flatnonzero(probabilities[1:] >= min(0.5, probabilities[verdict] / 2))
        own = links.by_mode[verdict - 1]
        strongest = links.monitor[own[np.argsort(-links.weights[INDICTS, own], kind="stable")]]
        parts.append(listing((links.monitors[at] for at in strongest if at in indicting), 4))
        for word, chosen in (
            ("also", probabilities[close + 1] > 0.6),
            ("or", probabilities[close + 1] <= 0.6),
        ):
            others = [links.modes[mode] for mode in close[chosen] if mode != verdict - 1]
            parts.append(f"{word} {listing(others, 4)}" if others else "")
        indicting -= {at for mode in close for at in links.monitor[links.by_mode[mode]].tolist()}
    parts.append(f"unexplained: {listing((links.monitors[at] for at in sorted(indicting)), 4)}" if indicting else "")
    return "; ".join(filter(None, parts))
