"""An expert's model of failure modes and the monitors that detect them."""

from collections.abc import Mapping
from functools import cached_property
from importlib.resources import files as package_files
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from refmodel import files
from refmodel.data.columns import as_numbers
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Evidence, Indicators, sensor_behind
from refmodel.data.io.tables import Source
from refmodel.data.timeline import Memory
from refmodel.errors import ImpossibleEvidence, InputError, located, note
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.names import choose, find, key, listing, suggestion
from refmodel.reasoner.export import exchange
from refmodel.reasoner.reference import analysis, reports
from refmodel.reasoner.reference.baseline_file import BASELINE, load_baseline, save_baseline
from refmodel.reasoner.reference.inference import infer
from refmodel.reasoner.reference.links import INDICTS, SILENT, Links
from refmodel.reasoner.reference.matrix import matrix_content, signatures_content
from refmodel.reasoner.reference.nodes import reference_nodes
from refmodel.reasoner.reference.on_board import OnBoard
from refmodel.reasoner.reference.result import Result
from refmodel.reasoner.reference.signature_analysis import analyze_signatures

YAML_ENDINGS = (".yaml", ".yml")
MATRIX_ENDINGS = (".csv", ".tsv", ".xlsx")


class ReferenceModel:
    """An expert's failure modes, the monitors that detect them, and how often each monitor is right.

    Make one with `load`, `from_dict` or `from_matrix`.

    Parameters
    ----------
    spec : The checked content of the model's file.
    baseline : A healthy fleet's readings, noise and wear, which signatures need, as do thresholds on NAME_drift.

    Examples
    --------
    >>> from refmodel import ReferenceModel
    >>> result = ReferenceModel.turbofan().reason({"turbine_hot": 1, "core_speed_low": 1})
    >>> result.probabilities.idxmax()
    'hpt'
    """

    def __init__(self, spec: ReferenceSpec, baseline: Indicators | None = None) -> None:
        self.spec, self.baseline = spec, baseline
        self.indicators = baseline.with_signatures(spec.failure_modes) if baseline and spec.signatures else baseline
        self.links = Links(spec.failure_modes, spec.monitors)
        self._by_key = {key(name): name for name in spec.monitors}

    def __repr__(self) -> str:
        return f"<ReferenceModel of {len(self.links.modes):,} failure modes and {len(self.links.monitors):,} monitors>"

    @classmethod
    def load(cls, path: files.PathLike, encoding: str | None = None) -> "ReferenceModel":
        """From YAML, or from a dependency matrix in xlsx or in CSV of this `encoding`."""
        if Path(path).suffix.lower() in MATRIX_ENDINGS:
            return cls.from_matrix(path, encoding=encoding)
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
        encoding: str | None = None,
    ) -> "ReferenceModel":
        """From a dependency matrix, with failure modes down and monitors across.

        Parameters
        ----------
        source : A DataFrame, or a CSV or xlsx file.
        prior : Of each mode, unless a column `prior` gives it.
        detection : Of each link that is marked with 1 or x. A fraction is the link's own.
        false_alarm : Of every monitor.
        encoding : Of a text file, as for `read_fleet`.
        """
        content = matrix_content(source, prior, detection, false_alarm, encoding)
        with located("the table" if isinstance(source, pd.DataFrame) else source):
            return cls.from_dict(content)

    @classmethod
    def from_signatures(
        cls, source: Source, kind: str = "percent", prior: float = 0.001, encoding: str | None = None
    ) -> "ReferenceModel":
        """From a maker's table of signatures, with failure modes down and sensors across.

        Parameters
        ----------
        source : A DataFrame, or a CSV or xlsx file.
        kind : What its numbers are: "percent" of the reading, "absolute" in the sensor's units, or a "sign" alone.
        prior : Of each mode, unless a column `prior` gives it.
        encoding : Of a text file, as for `read_fleet`.
        """
        content = signatures_content(source, kind, prior, encoding)
        with located("the table" if isinstance(source, pd.DataFrame) else source):
            return cls.from_dict(content)

    @classmethod
    def turbofan(cls) -> "ReferenceModel":
        """The illustrative model of the built-in, simulated fleet."""
        return cls(yaml_file.parse(turbofan_text(), ReferenceSpec, "turbofan.yaml"))

    def save(self, path: files.PathLike) -> None:
        """Write the model to `path` as YAML, with its baseline beside it if it has one."""
        content = {"format": self.spec.format} | self.spec.model_dump(exclude_defaults=True, exclude={BASELINE})
        if self.baseline:
            content[BASELINE] = save_baseline(self.baseline, path)
        files.write_text(path, yaml_file.dump(content))

    def with_spec(self, spec: ReferenceSpec) -> "ReferenceModel":
        """Other content on the same baseline. If the tracked modes are the same, so are the very `indicators`."""
        model = ReferenceModel(spec, self.baseline)
        tracked = ({name: own.failure_modes[name] for name in own.signatures} for own in (self.spec, spec))
        if eq(*tracked):
            model.indicators = self.indicators
        return model

    def with_priors(self, rates: Mapping[str, float] | None) -> "ReferenceModel":
        """The same model with other priors, as {mode: rate}."""
        if not rates:
            return self
        content = self.spec.model_dump(exclude_defaults=True)
        for name, rate in rates.items():
            mode = content["failure_modes"][
                name if name in self.links.mode_index else choose(name, self.links.modes, "failure mode")
            ]
            if "rate" in mode and mode["prior"]:  # A mode that is twice as common begins twice as often.
                mode["rate"] = min(mode["rate"] * rate / mode["prior"], 1)
            mode["prior"] = rate
        return self.with_spec(self.from_dict(content).spec)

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

    def on_board(self, strict: bool = False) -> OnBoard:
        """A W-algorithm reasoner that takes reports one at a time. Its `next_flight` carries them over.

        Parameters
        ----------
        strict : Eliminate a mode on one contrary report, as the paper does.

        Examples
        --------
        >>> (group,) = ReferenceModel.turbofan().on_board().report("turbine_hot", "fail")
        >>> sorted(group.ranking)
        ['hpc', 'hpt']
        """
        return OnBoard(self.links, strict)

    @property
    def tracked_modes(self) -> tuple[str, ...]:
        """The modes whose signatures the health tracker follows."""
        health = self.indicators and self.indicators.health
        return health.signatures.names if health and self.spec.signatures else ()

    def evidence(self, flights: Fleet | Evidence, memory: Memory | None = None) -> Evidence:
        """The flights against this model's own baseline. Evidence that is so already is not worked out again."""
        if isinstance(flights, Evidence) and flights.indicators is self.indicators:
            return flights
        fleet = flights.flights if isinstance(flights, Evidence) else flights
        return (self.indicators or Indicators(fleet.roles)).read(fleet, memory)

    def states(self, evidence: Evidence, signatures: bool = True) -> reports.MonitorStates:
        """The monitors' states. Where `signatures` are used, a threshold that only repeats them is silent."""
        fleet, tracked = evidence.flights, self.tracked_modes if signatures else ()
        with located(fleet.source):
            self._check_baseline(fleet, signatures)
            watching = any(monitor.when for monitor in self.spec.monitors.values())
            columns = (evidence.derived() if watching else {}) | fleet.columns()
            found = reports.table_states(self.spec.monitors, columns, fleet.row)
            unfed = len(found.absent) == len(self.links.monitors) - len(self.links.compounds)
            if unfed and not (tracked or self.spec.limits):
                sensors = dict.fromkeys(sensor for own in self.spec.signatures.values() for sensor in own)
                wanted = listing([*found.absent, *sensors])
                raise InputError(f"no column feeds any monitor or signature. The model looks for: {wanted}.")
        if found.absent:
            note(f"No column feeds these monitors, so they read unknown: {listing(found.absent)}.")
        if tracked:
            found.states[:, [self.links.monitor_index[name] for name in self.superseded]] = SILENT
        return found

    @cached_property
    def superseded(self) -> list[str]:
        """The thresholds on tracked sensors whose modes all have signatures. They would count a drift twice."""
        sensors = self.indicators.roles.sensors if self.indicators else ()
        return [
            name
            for name, monitor in self.spec.monitors.items()
            if monitor.when and sensor_behind(monitor.when.indicator, sensors)
            if monitor.detects and monitor.detects.keys() <= set(self.tracked_modes)
        ]

    def needs_baseline(self, fleet: Fleet, signatures: bool = True) -> list[str]:
        """What this fleet's sensors would give only against a baseline: thresholds' indicators, and signatures."""
        present, sensors = set(map(key, fleet.columns())), fleet.roles.sensors
        watched = (m.when.indicator for name, m in self.spec.monitors.items() if m.when and key(name) not in present)
        wanted = [
            name
            for name in (*watched, *(limit.indicator for limit in self.spec.limits))
            if key(name) not in present and sensor_behind(name, sensors)
        ]
        moved = (
            sensor for own in self.spec.signatures.values() for sensor in own if find(sensor, fleet.roles.sensor_names)
        )
        return list(dict.fromkeys([*wanted, *(moved if signatures and fleet.tracked else ())]))

    def _check_baseline(self, fleet: Fleet, signatures: bool) -> None:
        if self.indicators is None and (wanted := self.needs_baseline(fleet, signatures)):
            raise InputError(
                f"{listing(wanted)} must be measured against a baseline, which is learned from other engines. "
                "Give more engines, or run `learn FLEET --label none --reference MODEL.yaml` first."
            )
        if not (signatures and self.spec.signatures):
            return
        sensors = self.indicators.roles.sensor_names if self.indicators else ()
        if self.indicators and not self.indicators.health:
            raise InputError("signatures need engines with several flights each. Check --unit and --cycle.")
        if lacking := {name: None for own in self.spec.signatures.values() for name in own if not find(name, sensors)}:
            blind = [mode for mode in self.spec.signatures if mode not in self.tracked_modes]
            lost = f" That leaves no signature for {listing(blind)}." if blind else ""
            note(f"Signatures name {listing(lacking)}, which are not among the sensors, and are left out.{lost}")

    @property
    def state_columns(self) -> list[str]:
        """The column names that hold states rather than readings."""
        return [name for name, monitor in self.spec.monitors.items() if reports.reads_own_column(name, monitor)]

    def analyze(self, seed: int = 0) -> analysis.Analysis:
        """What the model can detect and isolate, from flights simulated under it with this `seed`."""
        return analysis.analyze(self.links, analyze_signatures(self.spec, self.indicators), seed)

    def to_pgmpy(self, method: str = "noisy-or") -> Any:
        """As a pgmpy network: a node per mode if `method` is "noisy-or", or one node `fault` if it is "nb"."""
        return exchange.to_pgmpy(reference_nodes(self.links, method))

    def export(self, path: files.PathLike, method: str = "noisy-or") -> None:
        """Write the network that `to_pgmpy` gives for `method` to `path`, as `.xmlbif`, `.bif` or `.net`."""
        if self.spec.signatures:
            note("These formats hold the modes and monitors. The signatures are left out.")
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
