"""Evidence in words."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from refmodel.data.columns import Column
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.indicators.learned import INDEX, SCATTER
from refmodel.models.network import Network
from refmodel.reasoner.monitoring.features import network_features
from refmodel.reasoner.tan.codes import encode
from refmodel.reasoner.tan.inference import marginal_tables

MOST_NAMED = 3
Phrases = Callable[[int, np.ndarray], list[str]]  # For one column, at some of the rows.


def explain(
    evidence: Evidence,
    network: Network | None,
    probabilities: np.ndarray,
    verdict: np.ndarray,
    blind: np.ndarray,
    rows: np.ndarray,
) -> list[str]:
    """Why each of `rows` has its verdict. The other arrays cover all flights."""
    health, has_nominal = evidence.health, evidence.indicators.roles.nominal is not None
    texts, unknown = np.full(len(rows), "", object), verdict[rows] == probabilities.shape[1]
    named = ~unknown & ((verdict[rows] > 0) | (not has_nominal))
    at = rows[named]
    rival = np.zeros(len(at), int) if has_nominal else np.argsort(probabilities[at], axis=1)[:, -2]
    weights, made_of = _weights(evidence, network, at, verdict[at], rival), [""] * len(at)
    if network and evidence.learned:
        made_of = _learned_in_words(evidence, at, np.array(network.classes, object)[verdict[at]])
        if health:  # Beside an index that tells the story, a sensor within its noise would only distract.
            weights[:, : health.drift.shape[1]] *= (np.abs(health.drift[at]) > 2) | (np.array(made_of) == "")[:, None]
    plain = _features_in_words(evidence, at, weights)
    texts[named] = joined(plain, made_of) if health else joined(made_of, plain)
    if health:
        moved = _features_in_words(evidence, rows[unknown], np.abs(health.fault_drift[rows[unknown]]))
        lead = "fits no known fault" if probabilities.shape[1] > 1 else "abnormal"
        texts[unknown] = [f"{lead}: {text}".removesuffix(": ") for text in moved]
        sensors = health.drift.shape[1]
        only_sensor = ~named & ~unknown & health.suspect[rows].any(axis=1)
        at = rows[only_sensor]
        # A shifted condition shows in the sensors that it moves.
        shown = health.suspect[at, :sensors] | health.suspect[at, sensors:].any(axis=1, keepdims=True)
        texts[only_sensor] = _features_in_words(evidence, at, np.abs(health.drift[at]) * shown)
    dark = blind[rows] & (unknown | (texts == ""))
    texts[dark] = _why_blank(evidence, rows[dark])
    if health and (converted := health.other_unit[rows].any(axis=1)).any():
        units = _other_units(evidence, rows[converted])
        texts[converted] = joined(texts[converted], units)
    return texts.tolist()


def joined(*parts: Iterable[str], joint: str = "; ") -> list[str]:
    return [joint.join(filter(None, row)) for row in zip(*parts, strict=True)]


def suspects(evidence: Evidence, rows: np.ndarray) -> list[str]:
    assert evidence.health
    roles = evidence.indicators.roles
    return marked_names(evidence.health.suspect[rows], roles.sensors + roles.conditions)


def marked_names(marks: np.ndarray, names: Sequence[str]) -> list[str]:
    """For rows x names of marks, each row's marked names."""
    texts, spelt = [""] * len(marks), np.array(names)
    for row in np.flatnonzero(marks.any(axis=1)):
        texts[row] = ", ".join(spelt[marks[row]])
    return texts


def _weights(
    evidence: Evidence, network: Network | None, rows: np.ndarray, verdict: np.ndarray, rival: np.ndarray
) -> np.ndarray:
    """Rows x the table's features: how much each speaks for the verdict against its rival."""
    roles, health = evidence.indicators.roles, evidence.health
    weights = dict.fromkeys(roles.features, np.zeros(len(rows)))
    if network and (roles.categories or not health):
        columns = {name: column[rows] for name, column in network_features(evidence).items()}
        codes = encode(network.variables, columns, len(rows))
        for variable, table, own in zip(network.variables, marginal_tables(network), codes, strict=True):
            logs = np.pad(np.log(table), ((0, 0), (0, 1)))
            weights[variable.name] = logs[verdict, own] - logs[rival, own]
        if nodes := network.gaussian:
            for name, centre, scale in zip(nodes.forest.names, nodes.centre, nodes.scale, strict=True):
                weights[name] = np.abs(columns[name] - centre) * scale
    if health:  # Bins make every large drift weigh the same, so sensors go by how far they moved.
        weights |= zip(roles.sensors, np.abs(health.fault_drift[rows]).T, strict=True)
    return np.column_stack([weights[name] for name in roles.features])


def _features_in_words(evidence: Evidence, rows: np.ndarray, weights: np.ndarray) -> list[str]:
    """A sensor's drift reads "T48 +41.2 (+4.9 sd)": the number that `trend` gives, and then in units of noise."""
    fleet, names = evidence.fleet, evidence.indicators.roles.features
    drift, sensors, baseline = evidence.drift[rows], fleet.sensors.shape[1], evidence.indicators.baseline
    weights = np.nan_to_num(weights)
    weights[:, :sensors] *= ~np.isnan(drift)

    def phrases(column: int, at: np.ndarray) -> list[str]:
        if column >= sensors or evidence.residuals is None or baseline is None:
            return _plain(names[column], fleet.columns()[names[column]][rows[at]])
        deviations, noise = drift[at, column], evidence.residuals.noise[rows[at], column]
        digits = max(1 - int(np.floor(np.log10(baseline.noise[:, column].max() + 1e-12))), 0)  # Down to a tenth of it.
        pairs = zip((deviations * noise).tolist(), deviations.tolist(), strict=True)
        return [f"{names[column]} {own:+.{digits}f} ({sd:+.1f} sd)" for own, sd in pairs]

    return _heaviest(weights, phrases)


def _learned_in_words(evidence: Evidence, rows: np.ndarray, faults: np.ndarray) -> list[str]:
    """The fault's index if it has risen, and any scatter that is twice the usual, each with what it is made of."""
    assert evidence.indicators.learned
    names, formulas = list(evidence.learned), evidence.indicators.learned.formulas
    values = np.column_stack([column[rows] for column in evidence.learned.values()])
    own_index = (faults[:, None] + INDEX == np.array(names)) & (values > 1)
    shown = own_index | (np.char.endswith(names, SCATTER) & (values > np.log(2)))

    def phrases(column: int, at: np.ndarray) -> list[str]:
        return [f"{names[column]} {value:+.1f} ({formulas[names[column]]})" for value in values[at, column].tolist()]

    return _heaviest(np.nan_to_num(values) * shown, phrases)


def _plain(name: str, values: Column) -> list[str]:
    codes, found = pd.factorize(values)
    form = "{}" if isinstance(values, pd.Categorical) else "{:.6g}"
    return np.array([*(f"{name} {form.format(value)}" for value in found), name], object)[codes].tolist()


def _heaviest(weights: np.ndarray, phrases: Phrases) -> list[str]:
    """Per row, the phrases of the few columns of greatest positive weight."""
    best = np.argsort(-weights, axis=1, kind="stable")[:, :MOST_NAMED]
    counted = np.take_along_axis(weights, best, axis=1) > 0
    words = np.full(best.shape, "", object)
    for column in np.unique(best[counted]):
        row, rank = np.nonzero((best == column) & counted)
        words[row, rank] = phrases(column, row)
    return [", ".join(filter(None, row)) for row in words.tolist()]


def _why_blank(evidence: Evidence, rows: np.ndarray) -> list[str]:
    if evidence.residuals is None:
        return []
    roles, conditions, gaps = evidence.indicators.roles, evidence.fleet.conditions[rows], np.isnan(evidence.drift[rows])
    outside = evidence.residuals.outside[rows].astype(float)
    far = _heaviest(outside, lambda column, at: _plain(roles.conditions[column], conditions[at, column]))
    lacking = np.where(
        gaps.all(axis=1), "on this flight", [f"of {names}" for names in marked_names(gaps, roles.sensors)]
    )
    return [
        f"conditions outside those seen in training: {text}" if text else f"no usable readings {what}"
        for text, what in zip(far, lacking, strict=True)
    ]


def _other_units(evidence: Evidence, rows: np.ndarray) -> list[str]:
    assert evidence.health and evidence.residuals
    readings, names = evidence.fleet.sensors[rows], evidence.indicators.roles.sensors
    expected = evidence.residuals.expected[rows]

    def phrases(column: int, at: np.ndarray) -> list[str]:
        pairs = zip(readings[at, column], expected[at, column], strict=True)
        return [f"{names[column]} reads {got:.4g} for {usual:.4g} (in another unit?)" for got, usual in pairs]

    return _heaviest(evidence.health.other_unit[rows] * 1.0, phrases)
