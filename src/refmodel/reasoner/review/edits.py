"""What proposals write into a reference model, and which of them cannot go together."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from refmodel.errors import InputError
from refmodel.models import moves
from refmodel.models.proposals import AnyChange, Change, ModeChange, Proposal
from refmodel.models.reference import FailureMode, Monitor, ReferenceSpec, Threshold

_WRITES = " It writes: "


def revised_monitors(spec: ReferenceSpec, changes: Iterable[AnyChange]) -> dict[str, Monitor]:
    monitors = dict(spec.monitors)
    for change in (change for change in changes if isinstance(change, Change)):
        monitors[change.monitor] = Monitor.model_validate(change.made_to(monitors.get(change.monitor)))
    return monitors


def revised(spec: ReferenceSpec, proposals: Iterable[Proposal]) -> ReferenceSpec:
    """The model with these proposals made. It is not checked as a whole."""
    changes, modes = [proposal.change for proposal in in_order(proposals)], dict(spec.failure_modes)
    for change in (change for change in changes if isinstance(change, ModeChange)):
        modes[change.mode] = FailureMode.model_validate(change.made_to(modes.get(change.mode)))
    return spec.model_copy(update={"failure_modes": modes, "monitors": revised_monitors(spec, changes)})


def in_order(proposals: Iterable[Proposal]) -> list[Proposal]:
    """False alarms go first, so that a detection is held against the new one."""
    return sorted(proposals, key=lambda proposal: proposal.kind != "false alarm")


def in_full(spec: ReferenceSpec, proposal: Proposal) -> str:
    """What the proposal says, and then every value that it writes into this model, if that is more than one."""
    change = proposal.change
    if isinstance(change, Change):
        monitor = spec.monitors.get(change.monitor)
        old, new = (
            _values(monitor.model_dump(exclude_defaults=True) if monitor else {}),
            _values(change.made_to(monitor)),
        )
    else:
        mode = spec.failure_modes.get(change.mode)
        old, new = _values(mode.model_dump(exclude_defaults=True) if mode else {}), _values(change.made_to(mode))
    written = [
        f"{name} {old[name]} to {new.get(name, 'none')}" if name in old else f"{name} {new[name]} (new)"
        for name in new | old
        if old.get(name) != new.get(name)
    ]
    says = proposal.says.partition(_WRITES)[0]
    return f"{says}{_WRITES}{'; '.join(written)}." if len(written) > 1 or proposal.kind == "signature" else says


def _values(content: Mapping[str, Any]) -> dict[str, str]:
    """Each value of a mode or monitor, by the name that a reader knows it by."""
    values = {
        name.replace("_", " "): f"{content[name]:g}" for name in ("prior", "rate", "false_alarm") if name in content
    }
    values |= {"threshold": str(Threshold(**content["when"]))} if "when" in content else {}
    values |= {name.replace("_", " "): ", ".join(content[name]) for name in ("all_of", "any_of") if name in content}
    values |= {f"detection of {mode}": f"{chance:g}" for mode, chance in content.get("detects", {}).items()}
    return values | {sensor: moves.in_words(move) for sensor, move in content.get("signature", {}).items()}


def check_conflicts(proposals: Sequence[Proposal]) -> None:
    for first, second in combinations(proposals, 2):
        if reason := _conflict(first.change, second.change) or _conflict(second.change, first.change):
            raise InputError(f"{first.id!r} and {second.id!r} conflict: {reason}. Reject one of them.")


def _conflict(one: AnyChange, other: AnyChange) -> str:
    if isinstance(one, Change) and isinstance(other, Change):
        if one.when and one.monitor in (other.monitor, *other.all_of, *other.any_of):
            return f"one moves the threshold of {one.monitor}, and the other was counted without that"
        if one.monitor == other.monitor and _fields(one) & _fields(other):
            return f"both write the same value of {one.monitor}"
    elif isinstance(one, ModeChange) and isinstance(other, ModeChange) and one.mode == other.mode:
        return f"both write the same value of {one.mode}" if _fields(one) & _fields(other) else ""
    return ""


def _fields(change: AnyChange) -> set[object]:
    links = [*change.detects, *change.unlink] if isinstance(change, Change) else []
    own = change.model_dump(exclude={"monitor", "mode", "detects", "unlink"}, exclude_defaults=True)
    return {*own, *(("link", mode) for mode in links)}
