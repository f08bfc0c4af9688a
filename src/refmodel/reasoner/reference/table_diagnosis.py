"""A reference model's diagnosis of a table of flights. Each flight is judged by its own reports."""

import numpy as np

from refmodel.data.timeline import Timeline
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.reference import NOMINAL
from refmodel.reasoner.monitoring.belief import fault_log_odds, held_since
from refmodel.reasoner.reference.inference import distinct_reports, infer
from refmodel.reasoner.reference.links import SILENT, Links
from refmodel.reasoner.reference.wording import evidence_in_words


def diagnose_states(
    links: Links, states: np.ndarray, stamps: np.ndarray, spans: Timeline, method: str, strict: bool
) -> Diagnosis:
    states = links.effective(states)
    probabilities, approximate = infer(links, states, method, strict)
    impossible, silent = np.isnan(probabilities[:, 0]), (states == SILENT).all(axis=1)
    verdict = np.where(impossible | silent, len(links.modes) + 1, np.nan_to_num(probabilities).round(12).argmax(axis=1))

    def evidence(rows: np.ndarray) -> list[str]:
        pattern, _ = distinct_reports(states[rows])
        firsts = rows[np.unique(pattern, return_index=True)[1]]
        words = [evidence_in_words(links, states[row], probabilities[row], int(verdict[row])) for row in firsts]
        return [words[number] for number in pattern.tolist()]

    return Diagnosis(
        (NOMINAL, *links.modes),
        probabilities,
        verdict,
        held_since(verdict, stamps, spans),
        fault_log_odds(probabilities),
        impossible,
        evidence,
        approximate=approximate,
    )
