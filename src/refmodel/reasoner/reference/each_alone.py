"""A reference model that judges each flight by its own reports, and alerts on every fault."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.indicators import Evidence
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.reference import NOMINAL
from refmodel.names import listing
from refmodel.reasoner.monitoring.belief import fault_log_odds, held_since
from refmodel.reasoner.reference.inference import infer
from refmodel.reasoner.reference.links import INDICTS, SILENT
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.reference.wording import reports_in_words


@dataclass(frozen=True)
class EachAloneDiagnoser:
    model: ReferenceModel
    method: str
    strict: bool = False
    healthy_label: str = NOMINAL

    def alert_threshold(self, budget: float | None) -> float:
        if budget is not None:
            raise InputError("where each flight is judged alone every fault alerts. Leave out --alert-budget.")
        return -np.inf

    def diagnose(self, evidence: Evidence, memory: Memory | None = None) -> Diagnosis:
        links, fleet = self.model.links, evidence.flights
        if not links.monitors:
            raise InputError(
                "signatures follow an engine from flight to flight, and this model has no monitors. "
                "Give --unit and --cycle, and leave out --each-alone."
            )
        states = links.effective(self.model.states(self.model.evidence(evidence, memory), signatures=False).states)
        probabilities, approximate = infer(links, states, self.method, self.strict)
        impossible, silent = np.isnan(probabilities[:, 0]), (states == SILENT).all(axis=1)
        leading = np.nan_to_num(probabilities).round(12).argmax(axis=1)
        verdict = np.where(impossible | silent, len(links.modes) + 1, leading)

        def in_words(rows: np.ndarray) -> list[str]:
            indicting = states[rows] == INDICTS
            texts = np.array(reports_in_words(links, indicting, probabilities[rows], verdict[rows]), object)
            texts[silent[rows]] = "no monitor reported"
            for at in np.flatnonzero(impossible[rows]):
                named = listing(links.monitors[monitor] for monitor in np.flatnonzero(indicting[at]))
                texts[at] = f"impossible under the model; indicting: {named or 'none'}"
            return texts.tolist()

        return Diagnosis(
            (NOMINAL, *links.modes),
            probabilities,
            verdict,
            held_since(verdict, fleet.stamp, fleet.spans(memory)),
            fault_log_odds(probabilities),
            impossible,
            in_words,
            approximate=approximate,
        )
