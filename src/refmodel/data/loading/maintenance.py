"""Shop findings and the maintenance log, laid onto a fleet's flights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from refmodel.data.fleet import EVENT_KINDS, REPAIR, UNLABELLED, Fleet
from refmodel.data.io import cells, dates
from refmodel.data.io.tables import Source, Table, TableForm
from refmodel.data.timeline import NEVER
from refmodel.errors import InputError, UnmatchedEngines, located, note
from refmodel.names import joined_faults, key, listing

_UNIT = ("unit", "engine", "esn")
_WHEN = ("cycle", "flight", "cycle of removal", "removal", "removed", "date", "date of removal")
_CAUSE, _KIND = ("fault", "cause", "finding"), ("kind", "event", "action", "type")
_NO_FAULT = {"nominal", "none", "nff", "no fault found", "ok", "healthy"}


@dataclass(frozen=True)
class _Entries:
    """The rows of a log or of findings, for the engines that have flights."""

    engine: np.ndarray  # Entries: position in the fleet's units.
    when: np.ndarray  # Entries: a cycle, or days since 1970.
    what: np.ndarray  # Entries: the kind of event, or the fault found.
    fault: np.ndarray  # Entries: the fault that the row names, or "".
    flown: np.ndarray  # Flights: each one's time, on the scale of `when`.


def with_events(fleet: Fleet, source: Source, form: TableForm) -> Fleet:
    entries = _entries(fleet, source, _KIND, form, EVENT_KINDS)
    if entries is None:
        return fleet
    kinds = np.array([key(kind) for kind in entries.what], object)
    latest = [_latest_entry(fleet, entries, kinds == kind, same_flight_too=True) for kind in EVENT_KINDS]
    in_shop = np.column_stack([found["event"] == entries.flown for found in latest])
    last_event = np.column_stack([_rising_mark(found) for found in latest])
    return replace(fleet, last_event=last_event, in_shop=in_shop, repaired=latest[REPAIR]["fault"].to_numpy(object))


def with_findings(fleet: Fleet, source: Source, form: TableForm) -> Fleet:
    """Mark each removal with its causes. Onsets are inferred later; until then every flight counts as healthy."""
    entries = _entries(fleet, source, _CAUSE, form)
    if entries is None:
        raise InputError("there are no findings below the header.", source)
    nominal = fleet.roles.nominal or "nominal"
    faulty = np.array([key(cause) not in {*_NO_FAULT, key(nominal)} for cause in entries.what], bool)
    found: dict[int, list[str]] = defaultdict(list)  # The faults of each removal, by the row of its last flight.
    starts, ends = fleet.engines.starts, fleet.engines.ends
    for engine, when, cause in zip(entries.engine[faulty], entries.when[faulty], entries.what[faulty], strict=True):
        flown = entries.flown[starts[engine] : ends[engine] + 1]
        if when - flown[-1] > np.ptp(flown):
            note(f"A finding for engine {fleet.units[engine]} comes long after its flights. Check its date or cycle.")
        if when < flown[0]:
            note(f"A finding for engine {fleet.units[engine]} predates its flights, and is left out.")
        else:
            found[starts[engine] + np.searchsorted(flown, when, "right") - 1].append(cause)
    causes = {row: joined_faults(faults) for row, faults in found.items()}
    classes = (nominal, *sorted(set(causes.values()), key=key))
    removal = np.full(len(fleet), UNLABELLED, np.int16)
    removal[list(causes)] = [classes.index(cause) for cause in causes.values()]
    events = np.full((len(fleet), len(EVENT_KINDS)), NEVER) if fleet.last_event is None else fleet.last_event.copy()
    removed = _rising_mark(_latest_entry(fleet, entries, faulty, same_flight_too=False))
    # A removal counts as a repair of everything.
    repaired = None if fleet.repaired is None else np.where(removed >= events[:, REPAIR], "", fleet.repaired)
    events[:, REPAIR] = np.maximum(events[:, REPAIR], removed)
    labelled = replace(fleet, classes=classes, labels=np.zeros(len(fleet), np.int16), removal=removal)
    return replace(
        labelled, roles=replace(fleet.roles, label=None, nominal=nominal), last_event=events, repaired=repaired
    )


def note_unmatched(source: Source, form: TableForm, unit: str, units: Sequence[str]) -> None:
    """For a fleet in parts, none of which can tell whether an engine has flights in another."""
    table = form.read(source, _UNIT + _WHEN, may_be_empty=True)
    with located(table.name):
        _engines(list(cells.names(_column(table, (unit, *_UNIT))).categories), units, table.name)


def _latest_entry(fleet: Fleet, entries: _Entries, chosen: np.ndarray, same_flight_too: bool) -> pd.DataFrame:
    """Per flight: `when` it was flown, the time of the last chosen `event` before it, and the `fault` named then."""
    flights = pd.DataFrame({"engine": fleet.engine, "when": entries.flown}).sort_values("when", kind="stable")
    log = pd.DataFrame({"engine": entries.engine, "when": entries.when, "fault": entries.fault})[chosen]
    named = log.groupby(["when", "engine"])["fault"].agg(lambda faults: joined_faults(faults) if all(faults) else "")
    log = named.astype(object).reset_index().astype(flights.dtypes).assign(event=lambda log: log["when"])
    merged = pd.merge_asof(flights, log, on="when", by="engine", allow_exact_matches=same_flight_too)
    return merged.set_axis(flights.index).sort_index().fillna({"event": NEVER, "fault": ""})


def _rising_mark(latest: pd.DataFrame) -> np.ndarray:
    """A number per flight that rises at each event, counted in the fleet's own stamps.

    A log does not say whether work came before or after the flight with the same cycle or date. The number rises at
    that flight and again after it, which sets the flight apart from both sides.
    """
    return (latest["event"] + 1e-6 * (latest["event"] < latest["when"])).to_numpy()


def _entries(
    fleet: Fleet, source: Source, titles: tuple[str, ...], form: TableForm, allowed: tuple[str, ...] = ()
) -> _Entries | None:
    if not fleet.tracked:
        raise InputError("findings and events belong to engines. Name the engine's column with --unit.")
    table = form.read(source, _UNIT + _WHEN + titles, may_be_empty=True)
    with located(table.name):
        unit = _column(table, (fleet.roles.unit or "", *_UNIT))
        when = _column(table, (fleet.roles.cycle or "", *_WHEN))
        what = _column(table, titles)
        if table.frame.empty:
            return None
        texts, units = cells.names(what), cells.names(unit)
        for column, found in ((what, texts), (unit, units)):
            if found.isna().any():
                cells.refuse(column, found.isna(), "needs a value. Fill it in, or remove the row.")
        odd = [text for text in texts.categories if allowed and key(text) not in allowed]
        if odd:
            cells.refuse(what, texts.isin(odd), f"is not one of {', '.join(allowed)}.")
        times, flown = _times(table, when, fleet)
    engine = _engines(list(units.categories), fleet.units, table.name)[units.codes]
    fault = table.column(*_CAUSE)
    faults = pd.Series(cells.names(table.frame[fault]) if fault else [""] * len(engine), dtype=object).fillna("")
    kept = engine >= 0
    return _Entries(engine[kept], times[kept], np.asarray(texts, object)[kept], faults.to_numpy()[kept], flown)


def _column(table: Table, spellings: tuple[str, ...]) -> pd.Series:
    name = table.column(*spellings)
    if name is None:
        wanted = listing(dict.fromkeys(filter(None, spellings)))
        raise InputError(f"one column must be named one of: {wanted}. The header has: {listing(table.columns)}.")
    return table.frame[name]


def _times(table: Table, when: pd.Series, fleet: Fleet) -> tuple[np.ndarray, np.ndarray]:
    if dates.holds_dates(when):
        times, flown = _on_one_clock(table.times(str(when.name)), fleet)
    elif fleet.dated:
        raise InputError("it gives cycles, but the flights are ordered by date. Give dates.")
    else:
        times, flown = table.numbers(str(when.name)), fleet.cycle
    if np.isnan(times).any():
        cells.refuse(when, np.isnan(times), "needs a cycle or date. Fill it in, or remove the row.")
    return times, flown


def _on_one_clock(logged: dates.Times, fleet: Fleet) -> tuple[np.ndarray, np.ndarray]:
    """The entries' times and the flights'. Days are local. A flight without a date takes its neighbour's."""
    if fleet.day is None:
        raise InputError("it gives dates, but the flights have no usable dates. Give cycles, or a column `date`.")
    times, flown = logged.local, fleet.day
    if logged.zone is not None and fleet.zone is not None:
        times, flown = dates.in_utc(times, logged.zone), dates.in_utc(flown, fleet.zone)
    elif not (times % 1 > 0).any():
        flown = np.floor(flown)
    flown = pd.Series(flown).groupby(fleet.engine).ffill().groupby(fleet.engine).bfill().to_numpy()
    if np.isnan(flown).any():
        unit = fleet.units[fleet.engine[np.isnan(flown).argmax()]]
        raise InputError(f"it gives dates, but no flight of engine {unit} has one. Add them.")
    return times, flown


def _engines(names: list[str], units: Sequence[str], source: str) -> np.ndarray:
    """Positions in the fleet, or -1. A spreadsheet may have turned 007 into 7."""
    exact = {key(unit): at for at, unit in enumerate(units)}
    bare = pd.Series(list(exact.values()), [name.lstrip("0") for name in exact])
    loose = bare[~bare.index.duplicated(keep=False)].to_dict()
    found = np.array([exact.get(key(name), loose.get(key(name).lstrip("0"), -1)) for name in names], int)
    if (found < 0).any():
        note(
            f"{source} names engines that have no flights here: {listing(np.array(names)[found < 0])}.",
            UnmatchedEngines,
        )
    return found
