"""Proposals on failure modes: their signatures and rates, and modes that the model lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtr, pdtrc

from refmodel.data.indicators.constants import UNLEARNED_SCATTER
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.indicators.signatures import names_by_sensors, unit_length
from refmodel.data.indicators.stated import as_moves, in_noise
from refmodel.models.diagnosis import UNKNOWN
from refmodel.models.moves import Move
from refmodel.models.proposals import ModeChange, Proposal
from refmodel.models.reference import FLIGHTS_TO_PRIOR, ReferenceSpec
from refmodel.names import find, key, listing, single_faults
from refmodel.reasoner.reference.learned_content import rounded
from refmodel.reasoner.review.link_proposals import FALSE_DISCOVERIES

EXPERT_ENGINES = 2  # What a stated signature is worth against the data.
_STANDARD_ERRORS = 3  # By which engines must differ from a signature.
_LEAST_SHARING = 3  # Engines with one drift. Two may be alike by chance.
_ALIKE = 2 * UNLEARNED_SCATTER  # The distance within which two directions of unit length are the same fault.


@dataclass(frozen=True)
class Drifts:
    """One row per life in which an engine plainly drifted, as that drift last stood."""

    unit: np.ndarray  # The engine's name.
    drift: np.ndarray  # Rows x sensors, in units of noise.
    fault: np.ndarray  # The label, or without one the diagnosis: a mode, several joined by "+", or `unknown`.

    def take(self, rows: np.ndarray) -> "Drifts":
        return Drifts(self.unit[rows], self.drift[rows], self.fault[rows])

    def of(self, fault: str) -> "Drifts":
        return self.take(np.array([key(own) == key(fault) for own in self.fault], bool))

    @property
    def directions(self) -> np.ndarray:
        return unit_length(self.drift)

    @property
    def engines(self) -> int:
        return len(set(self.unit))

    def typical(self) -> np.ndarray:
        """Sensors. Medians, so that one engine with a second fault does not bend it."""
        return unit_length(np.median(self.directions, axis=0)) * np.median(np.linalg.norm(self.drift, axis=1))


@dataclass(frozen=True)
class Onsets:
    """Engines x modes: how often each began, and on how many flights it could have."""

    began: np.ndarray
    flights: np.ndarray


def signature_proposals(spec: ReferenceSpec, drifts: Drifts, indicators: Indicators) -> Iterator[Proposal]:
    """A signature with numbers keeps its length, so that sizes and limits keep their meaning."""
    assert indicators.baseline
    sensors = indicators.roles.sensors
    for name, mode in spec.failure_modes.items():
        own = drifts.of(name)
        if mode.pinned or not spec.signatures or own.engines < EXPERT_ENGINES:
            continue
        seen, stated = own.typical(), in_noise(mode.signature, sensors, indicators.baseline)
        if not stated.any() or mode.signs_only:
            mean = seen * (np.linalg.norm(stated) / np.linalg.norm(seen) if mode.limit and stated.any() else 1)
            says = f"{own.engines} engines with {name} show how far it moves each sensor. Give it that signature."
            says += "" if mode.limit else " Size 1 is their typical last size."
        else:
            apart = np.linalg.norm(unit_length(seen) - unit_length(stated))
            scatter = np.sqrt(np.median(np.sum((own.directions - unit_length(seen)) ** 2, axis=1)))
            # Chance would leave the mean within its standard error, and a smaller turn changes no diagnosis.
            if apart < max(
                _STANDARD_ERRORS * max(scatter, UNLEARNED_SCATTER / 2) / np.sqrt(own.engines), UNLEARNED_SCATTER / 2
            ):
                continue
            mean = unit_length(own.engines * unit_length(seen) + EXPERT_ENGINES * unit_length(stated)) * np.linalg.norm(
                stated
            )
            says = (
                f"{own.engines} engines with {name} drift {np.degrees(2 * np.arcsin(apart / 2)):.0f} degrees from its "
                f"signature. Turn it towards them; the model's counts as {EXPERT_ENGINES} engines."
            )
        learned = as_moves(mean, sensors, indicators.baseline, mode.signature)
        signature: dict[str, Move] = {find(sensor, mode.signature) or sensor: move for sensor, move in learned.items()}
        signature |= {sensor: move for sensor, move in mode.signature.items() if not find(sensor, sensors)}
        yield Proposal(
            id=f"signature: {name}", kind="signature", says=says, change=ModeChange(mode=name, signature=signature)
        )


def rate_proposals(spec: ReferenceSpec, onsets: Onsets, engines: np.ndarray) -> Iterator[Proposal]:
    """The model's rate counts as one onset, with as many flights as that would take."""
    totals = onsets.began[engines].sum(axis=0), onsets.flights[engines].sum(axis=0)
    for (name, mode), began, flights in zip(spec.failure_modes.items(), *totals, strict=True):
        expected = mode.onset_rate * flights
        chance = 2 * min(pdtr(began, expected), pdtrc(began - 1, expected) if began else 1)
        if mode.pinned or not expected or chance > FALSE_DISCOVERIES / len(spec.failure_modes):
            continue
        rate = rounded((began + 1) / (flights + 1 / mode.onset_rate))
        if not 1 / 2 < rate / mode.onset_rate < 2:
            says = (
                f"{name} began {began:,} times in {flights:,} flights, where the model expects {expected:.2g}. Change "
                f"its rate from {mode.onset_rate:g} to {rate:g}; the model's counts as one more onset. Reject this if "
                "these engines were picked for their faults."
            )
            yield Proposal(id=f"rate: {name}", kind="rate", says=says, change=ModeChange(mode=name, rate=rate))


def new_modes(spec: ReferenceSpec, drifts: Drifts, flights: int, indicators: Indicators) -> Iterator[Proposal]:
    """A label that the model lacks, and each drift that several engines share and no mode explains."""
    assert indicators.baseline
    sensors = indicators.roles.sensors
    known = [in_noise(signature, sensors, indicators.baseline) for signature in spec.signatures.values()]
    labels = [name for name in dict.fromkeys(drifts.fault) if name != UNKNOWN and len(single_faults(name)) == 1]
    groups = {name: drifts.of(name) for name in labels if not find(name, spec.failure_modes)}
    unnamed = _shared(drifts.of(UNKNOWN), known + [own.typical() for own in groups.values()])
    if unnamed:
        centres = unit_length(np.array([own.typical() for own in unnamed] + known))
        groups |= zip(names_by_sensors(centres, sensors), unnamed, strict=False)
    for name, own in groups.items():
        rate = len(own.unit) / flights
        signature = as_moves(own.typical(), sensors, indicators.baseline)
        change = ModeChange(mode=name, prior=rounded(rate * FLIGHTS_TO_PRIOR), rate=rounded(rate), signature=signature)
        says = (
            f"{listing(dict.fromkeys(own.unit), 4)} {'share' if own.engines > 1 else 'has'} a drift that no mode "
            f"explains. Add it as {name}. Size 1 is their typical last size."
        )
        if not find(name, spec.failure_modes):
            yield Proposal(id=f"new mode: {name}", kind="new mode", says=says, change=change)


def _shared(drifts: Drifts, known: list[np.ndarray]) -> list[Drifts]:
    """The groups of like drifts, largest first. A drift that is one group's beside another fault starts no new one."""
    groups: list[Drifts] = []
    while drifts.engines >= _LEAST_SHARING:
        alike = drifts.directions @ drifts.directions.T > 1 - _ALIKE**2 / 2
        group = drifts.take(alike[alike.sum(axis=1).argmax()])
        if group.engines < _LEAST_SHARING:
            break
        groups.append(group)
        known = [*known, group.typical()]
        left = np.min([_left_by(drifts.directions, [known[-1], other]) for other in known], axis=0)
        drifts = drifts.take((left > _ALIKE) & ~alike[alike.sum(axis=1).argmax()])
    return groups


def _left_by(directions: np.ndarray, signatures: list[np.ndarray]) -> np.ndarray:
    """The length of each direction that these signatures, at sizes that are not negative, do not explain."""
    basis = np.array(signatures)
    sizes = (directions @ np.linalg.pinv(basis, 1e-9)).clip(0)
    return np.linalg.norm(directions - sizes @ basis, axis=1)
