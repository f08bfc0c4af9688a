"""Writing accepted proposals into the expert's own text, with its comments and order kept."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver

from refmodel.data.indicators.indicators import underived
from refmodel.errors import InputError
from refmodel.models.proposals import AnyChange, ModeChange, Proposal, Proposals
from refmodel.models.reference import ReferenceSpec
from refmodel.models.storage import yaml_file
from refmodel.names import key
from refmodel.reasoner.review.edits import check_conflicts, in_full, in_order, revised


class _AllText(VersionedResolver):
    """Scalars are written back just as they were typed."""

    @property
    def versioned_resolver(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Applied:
    text: str
    accepted: list[Proposal]
    has_baseline: bool


def apply(text: str, source: object, proposals: Proposals, everything: bool = False, baseline: str = "") -> Applied:
    """`everything` also takes the proposals still open. `baseline` names a file that the new model may need."""
    spec = yaml_file.parse(text, ReferenceSpec, source)
    if spec.fingerprint() != proposals.model:
        raise InputError(f"these proposals were made for another version of {source}. Run `review` on this one.")
    accepted = [p for p in proposals.proposals if p.decision == "accept" or (everything and p.decision == "open")]
    rejected = [p.id for p in proposals.proposals if p.decision == "reject"]
    check_conflicts(accepted)
    log, expected = [], spec
    try:
        for proposal in in_order(accepted):
            log.append(f"{in_full(expected, proposal)} [review of {proposals.data}]")
            expected = revised(expected, [proposal])
        expected = ReferenceSpec.model_validate(expected.model_dump(exclude_defaults=True))
    except ValidationError as error:
        raise InputError(f"the accepted proposals give an invalid model: {yaml_file.describe(error)[1]}") from None

    editor = YAML()
    editor.Resolver, editor.preserve_quotes, editor.width = _AllText, True, 10_000
    indent = next((len(line) - len(line.lstrip()) for line in text.splitlines() if line[:1] == " " and line.strip()), 2)
    editor.indent(mapping=max(indent, 2), sequence=4, offset=2)
    document = editor.load(text)
    if document.fa.flow_style():  # JSON would come back as a single line.
        for node in (document, *(value for value in document.values() if isinstance(value, CommentedMap))):
            node.fa.set_block_style()
    old, new = (
        own.model_dump(include={"failure_modes", "monitors"}, exclude_defaults=True) for own in (spec, expected)
    )
    _update(document, old, new, 0)
    if old["failure_modes"] != new["failure_modes"] and spec.format < yaml_file.FORMAT:
        document[_slot(document, "format")] = str(yaml_file.FORMAT)
    for field, entries in (
        ("changes", log),
        ("rejected", [name for name in rejected if name not in spec.rejected]),
    ):
        if entries:
            slot = _slot(document, field)
            document[slot] = document.get(slot) or []
            document[slot].extend(entries)
    if not (spec.baseline or any(_needs_baseline(proposal.change) for proposal in accepted)):
        baseline = ""
    if baseline and baseline != spec.baseline:
        document.pop(_slot(document, "baseline"), None)
        document.insert(1, "baseline", baseline)
    written = io.StringIO()
    editor.dump(document, written)
    if yaml_file.parse(written.getvalue(), ReferenceSpec, source).fingerprint() != expected.fingerprint():
        raise InputError(f"{source} shares values through YAML aliases in a way that cannot be edited. Spell them out.")
    return Applied(written.getvalue(), accepted, bool(baseline))


def _needs_baseline(change: AnyChange) -> bool:
    """Whether its numbers were measured against the review's baseline."""
    if isinstance(change, ModeChange):
        return bool(change.signature)
    return bool(change.when and underived(change.when.indicator) != key(change.when.indicator))


def _slot(node: Mapping[str, Any], name: str) -> str:
    """The key as the expert spelt it."""
    return (
        name if name in node else next((k for k in node if yaml_file.field_name(k) == yaml_file.field_name(name)), name)
    )


def _update(node: CommentedMap, old: Mapping[str, Any], new: Mapping[str, Any], depth: int) -> None:
    for name in old.keys() - new.keys():
        node.pop(_slot(node, name), None)
    for name, value in new.items():
        if old.get(name) == value:
            continue
        slot = _slot(node, name)
        held = node.get(slot)
        if isinstance(value, dict) and isinstance(held, CommentedMap) and name in old and not held.anchor.value:
            _update(held, old[name], value, depth + 1)
        else:
            node[slot] = _fresh(value, depth)


def _fresh(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        node: Any = CommentedMap((name, _fresh(inner, depth + 1)) for name, inner in value.items())
    elif isinstance(value, list):
        node = CommentedSeq(value)
    else:
        return value if isinstance(value, str) else str(value).lower()
    if depth >= 2:
        node.fa.set_flow_style()
    return node
