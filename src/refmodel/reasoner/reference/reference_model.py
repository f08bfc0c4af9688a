"""An expert's model of failure modes and the monitors that detect them."""

from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from refmodel import files
from refmodel.data.columns import Column, as_numbers
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.io.tables import Source
from refmodel.data.timeline import Memory
from refmodel.errors import ImpossibleEvidence, InputError, located
from refmodel.models.diagnosis import Diagnosis
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.names import choose, key, listing, suggestion
from refmodel.reasoner.export import exchange
from refmodel.reasoner.reference import analysis, reports, table_diagnosis
from refmodel.reasoner.reference.baseline_file import BASELINE, load_baseline, save_baseline
from refmodel.reasoner.reference.inference import infer
from refmodel.reasoner.reference.links import INDICTS, SILENT, Links
from refmodel.reasoner.reference.matrix import matrix_content
from refmodel.reasoner.reference.nodes import reference_nodes
from refmodel.reasoner.reference.result import Result
from refmodel.reasoner.reference.w_algorithm import WReasoner

YAML_ENDINGS = (".yaml", ".yml")
MATRIX_ENDINGS = (".csv", ".tsv", ".xlsx")


class ReferenceModel:
    """An expert's failure modes, the monitors that detect them, and how often each monitor is right.

    Make one with `load`, `from_dict` or `from_matrix`.

    Parameters
    ----------
    spec : The checked content of the model's file.
    indicators : The baseline that gives thresholds on NAME_drift and NAME_residual their meaning.

    Examples
    --------
    >>> from refmodel import ReferenceModel
    >>> result = ReferenceModel.turbofan().reason({"turbine_hot": 1, "core_speed_low": 1})
    >>> result.probabilities.idxmax()
    'hpt'
    """

    def __init__(self, spec: ReferenceSpec, indicators: Indicators | None = None) -> None:
        self.spec, self.indicators = spec, indicators
        self.links = Links(spec.failure_modes, spec.monitors)
        self._by_key = {key(name): name for name in spec.monitors}

    def __repr__(self) -> str:
        return f"<ReferenceModel of {len(self.links.modes):,} failure modes and {len(self.links.monitors):,} monitors>"

    @classmethod
    def load(cls, path: files.PathLike) -> "ReferenceModel":
        """From YAML, or from a dependency matrix in CSV or xlsx."""
        if Path(path).suffix.lower() in MATRIX_ENDINGS:
            return cls.from_matrix(path)
        spec = yaml_file.parse(yaml_file.read_text(path), ReferenceSpec, path)
        if not spec.baseline:
            return cls(spec)
        with located(path):
            return cls(spec, load_baseline(Path(path).parent / spec.baseline))

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "ReferenceModel":
        """From `content` with the keys of the YAML file."""
        try:
            return cls(ReferenceSpec.model_validate(content))
        except ValidationError as error:
            raise InputError(yaml_file.describe(error)[1]) from None

    @classmethod
    def from_matrix(
        cls,
        source: Source,
        prior: float = 0.001,
        detection: float = 1.0,
        false_alarm: float = 0.0,
        encoding: str = "utf-8",
    ) -> "ReferenceModel":
        """From a dependency matrix, with failure modes down and monitors across.

        Parameters
        ----------
        source : A DataFrame, or a CSV or xlsx file.
        prior : Of each mode, unless a column `prior` gives it.
        detection : Of each link that is marked with 1 or x. A fraction is the link's own.
        false_alarm : Of every monitor.
        encoding : Of a text file.
        """
        content = matrix_content(source, prior, detection, false_alarm, encoding)
        with located("the table" if isinstance(source, pd.DataFrame) else source):
            return cls.from_dict(content)

    @classmethod
    def turbofan(cls) -> "ReferenceModel":
        """The illustrative model of the built-in, simulated fleet."""
        return cls(yaml_file.parse(turbofan_text(), ReferenceSpec, "turbofan.yaml"))

    def save(self, path: files.PathLike) -> None:
        """Write the model to `path` as YAML, with its baseline beside it if it has one."""
        content = {"format": self.spec.format} | self.spec.model_dump(exclude_defaults=True, exclude={BASELINE})
        if self.indicators:
            content[BASELINE] = save_baseline(self.indicators, path)
        files.write_text(path, yaml_file.dump(content))

    def with_priors(self, rates: Mapping[str, float] | None) -> "ReferenceModel":
        """The same model with other priors, as {mode: rate}."""
        if not rates:
            return self
        content = self.spec.model_dump(exclude_defaults=True)
        for name, rate in rates.items():
            content["failure_modes"][choose(name, self.links.modes, "failure mode")]["prior"] = rate
        return ReferenceModel(self.from_dict(content).spec, self.indicators)

    def reason(self, evidence: Mapping[str, Any], method: str = "noisy-or", *, strict: bool = False) -> Result:
        """Each mode's probability from one flight's reports.

        Parameters
        ----------
        evidence : Monitors' states (1, 0 or -1), or values of the indicators that they have thresholds on.
        method : "noisy-or", "w" or "nb".
        strict : Let the W-algorithm eliminate a mode on one contrary report, as the paper does.
        """
        states = self.links.effective(self._states(evidence)[None])
        (probabilities,), (approximate,) = infer(self.links, states, method, strict)
        if np.isnan(probabilities[0]):
            indicting = listing(self.links.monitors[at] for at in np.flatnonzero(states == INDICTS)) or "none"
            remedy = 'For several faults at once, use method="noisy-or". ' if method == "nb" else ""
            raise ImpossibleEvidence(
                f"this evidence is impossible under the model (indicting: {indicting}). {remedy}"
                "Check the reports, or move the probabilities of exactly 0 and 1 a little."
            )
        by_mode = pd.Series(probabilities[1:], pd.Index(self.links.modes, name="failure_mode"), name="probability")
        return Result(by_mode, float(probabilities[0]), bool(approximate), self.links, states[0], strict)

    def on_board(self, strict: bool = False) -> WReasoner:
        """A W-algorithm reasoner that takes reports one at a time.

        Parameters
        ----------
        strict : Eliminate a mode on one contrary report, as the paper does.

        Examples
        --------
        >>> (group,) = ReferenceModel.turbofan().on_board().report("turbine_hot", "fail")
        >>> sorted(group.ranking)
        ['hpc', 'hpt']
        """
        return WReasoner(self.links, strict)

    def diagnose(
        self, fleet: Fleet, method: str = "noisy-or", strict: bool = False, memory: Memory | None = None
    ) -> Diagnosis:
        """Every flight's diagnosis as arrays. `refmodel.diagnose` gives a table, and explains the options."""
        spans = fleet.spans(memory)
        return table_diagnosis.diagnose_states(
            self.links, self.states(fleet, memory), fleet.stamp, spans, method, strict
        )

    def states(self, fleet: Fleet, memory: Memory | None = None) -> np.ndarray:
        """Flights x monitors, as reported."""
        with located(fleet.source):
            if self.indicators is None and (wanted := self.needs_baseline(fleet)):
                raise InputError(
                    f"{listing(wanted)} must be measured against a baseline. Run `learn --reference` first."
                )
            return reports.table_states(self.spec.monitors, self.columns(fleet, memory), fleet.row)

    def columns(self, fleet: Fleet, memory: Memory | None = None) -> dict[str, Column]:
        """The fleet's own columns, and the indicators that the baseline derives from them."""
        if self.indicators is None:
            return fleet.columns()
        return self.indicators.read(fleet, memory).derived() | fleet.columns()

    def needs_baseline(self, fleet: Fleet) -> list[str]:
        """The thresholds' indicators that this fleet lacks, but that a baseline would give."""
        present = set(map(key, fleet.columns()))
        derived = {key(f"{name}_{kind}") for name in fleet.roles.sensors for kind in ("drift", "residual")} - present
        watched = (m.when.indicator for name, m in self.spec.monitors.items() if m.when and key(name) not in present)
        return list(dict.fromkeys(name for name in watched if key(name) in derived))

    @property
    def state_columns(self) -> list[str]:
        """The column names that hold states rather than readings."""
        return [name for name, monitor in self.spec.monitors.items() if reports.reads_own_column(name, monitor)]

    def analyze(self, seed: int = 0) -> analysis.Analysis:
        """What the model can detect and isolate, from flights simulated under it with this `seed`."""
        return analysis.analyze(self.links, seed)

    def to_pgmpy(self, method: str = "noisy-or") -> Any:
        """As a pgmpy network: a node per mode if `method` is "noisy-or", or one node `fault` if it is "nb"."""
        return exchange.to_pgmpy(reference_nodes(self.links, method))

    def export(self, path: files.PathLike, method: str = "noisy-or") -> None:
        """Write the network that `to_pgmpy` gives for `method` to `path`, as `.xmlbif`, `.bif` or `.net`."""
        exchange.export(reference_nodes(self.links, method), path)

    def _states(self, evidence: Mapping[str, Any]) -> np.ndarray:
        if not hasattr(evidence, "items"):
            raise InputError(f"evidence must map each monitor to its state, as in {{'name': 1}}; got {evidence!r}.")
        monitors, index = self.spec.monitors, self.links.monitor_index
        states, readings = np.full(len(monitors), SILENT, np.int8), {}
        direct: dict[int, int] = {}
        for typed, value in evidence.items():
            name = typed if typed in monitors else self._by_key.get(key(typed))
            if name is not None and reports.reads_own_column(name, monitors[name]):
                direct[index[name]] = reports.state_of(value, name)
            else:
                readings[typed] = value
        for typed, value in readings.items():
            watching = {n: m.when for n, m in monitors.items() if m.when and key(m.when.indicator) == key(typed)}
            if not watching:
                raise InputError(f"there is no monitor or indicator {typed!r}. {suggestion(typed, list(monitors))}")
            for name, threshold in watching.items():
                states[index[name]] = reports.past(threshold, as_numbers(typed, np.array(value, object)))
        states[list(direct)] = list(direct.values())
        return states


def turbofan_text() -> str:
    return package_files("refmodel.reasoner.reference").joinpath("turbofan.yaml").read_text(encoding="utf-8")
