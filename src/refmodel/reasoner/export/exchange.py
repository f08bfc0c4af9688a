"""Networks for other tools: pgmpy, and the XMLBIF, BIF and NET formats.

The formats are written here because pgmpy's own writers mangle names and produce XMLBIF that Weka refuses.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any
from xml.etree import ElementTree

import numpy as np

from refmodel import files
from refmodel.errors import InputError
from refmodel.models.network import NO_PARENT, Network
from refmodel.names import printable

_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}
_KEYWORDS |= {"net", "node", "potential", "data", "states", "label", "class", "continuous", "decision", "utility"}


@dataclass(frozen=True)
class Node:
    name: str
    states: tuple[str, ...]
    parents: tuple[int, ...]  # Positions in the list of nodes.
    table: np.ndarray  # One row per combination of the parents' states, the last parent changing fastest.


def network_nodes(network: Network, label: str) -> list[Node]:
    if network.gaussian:
        raise InputError("linear-Gaussian nodes have no discrete tables to export. Learn with bins.")
    while label in network.features:
        label += "_"
    nodes = [Node(label, network.classes, (), network.prior[None])]
    for variable, parent, table in zip(network.variables, network.forest.parents, network.tables, strict=True):
        parents = (0,) if parent == NO_PARENT else (0, parent + 1)
        nodes.append(Node(variable.name, variable.states, parents, table.reshape(-1, variable.size)))
    return nodes


def to_pgmpy(nodes: Sequence[Node]) -> Any:
    try:
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork
    except ImportError:
        raise ImportError("to_pgmpy needs pgmpy: install refmodel with its [pgmpy] extra.") from None
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(node.name for node in nodes)
    model.add_edges_from((nodes[parent].name, node.name) for node in nodes for parent in node.parents)
    for node in nodes:
        parents = [nodes[parent] for parent in node.parents]
        names = {member.name: list(member.states) for member in (node, *parents)}
        given = [p.name for p in parents] or None
        sizes = [len(p.states) for p in parents] or None
        model.add_cpds(TabularCPD(node.name, len(node.states), node.table.T, given, sizes, state_names=names))
    return model


def export(nodes: Sequence[Node], path: files.PathLike) -> None:
    writers = {".xmlbif": _xmlbif, ".bifxml": _xmlbif, ".bif": _bif, ".net": _net}
    writer = writers[files.suffix(path, tuple(writers))]
    plain = []
    for name, node in zip(_identifiers(node.name for node in nodes), nodes, strict=True):
        states, table = _identifiers(node.states), node.table
        if len(states) == 1:  # Readers insist on two states.
            states = (*states, "never_seen")
            table = np.column_stack([table, 0 * table])
        sizes = [len(nodes[parent].states) for parent in node.parents]
        padded = np.broadcast_to(table.reshape(*sizes, -1), (*(max(size, 2) for size in sizes), len(states)))
        plain.append(Node(name, states, node.parents, padded.reshape(-1, len(states))))
    files.write_text(path, writer(plain, [_label(node) for node in nodes]))


def _identifiers(names: Iterable[str]) -> tuple[str, ...]:
    """Names that every reader accepts. A name that already is one stays as it is."""
    taken: dict[str, None] = {}
    for name in names:
        spelt = name.replace("<=", "up to").replace(">", "above")
        spelt = unicodedata.normalize("NFKD", re.sub(r"(?<!\w)-(?=\d)", "minus", spelt))
        word = re.sub(r"\W+", "_", spelt.encode("ascii", "ignore").decode()).strip("_")
        word = word if word[:1].isalpha() and word.lower() not in _KEYWORDS else f"x_{word}"
        taken[word if word not in taken else f"{word}_{len(taken)}_"] = None
    return tuple(taken)


def _label(node: Node) -> str:
    """The real names, with the characters that end a string or statement percent-escaped."""
    text = printable(f"{node.name}: {' | '.join(node.states)}")
    return re.sub(r"[^\w .:|<>+-]", lambda m: "".join(f"%{b:02X}" for b in m[0].encode()), text, flags=re.ASCII)


def _numbers(row: np.ndarray, joint: str = " ") -> str:
    return joint.join(np.format_float_positional(value, trim="0") for value in row.ravel())


def _xmlbif(nodes: list[Node], labels: list[str]) -> str:
    def add(parent: ElementTree.Element, tag: str, texts: Iterable[str]) -> None:
        for text in texts:
            ElementTree.SubElement(parent, tag).text = text

    root = ElementTree.Element("BIF", VERSION="0.3")
    network = ElementTree.SubElement(root, "NETWORK")
    add(network, "NAME", ["refmodel"])
    for node, label in zip(nodes, labels, strict=True):
        variable = ElementTree.SubElement(network, "VARIABLE", TYPE="nature")
        add(variable, "NAME", [node.name])
        add(variable, "OUTCOME", node.states)
        add(variable, "PROPERTY", [f"label = {label}"])
    for node in nodes:
        definition = ElementTree.SubElement(network, "DEFINITION")
        add(definition, "FOR", [node.name])
        add(definition, "GIVEN", (nodes[parent].name for parent in node.parents))
        add(definition, "TABLE", [_numbers(node.table)])
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _bif(nodes: list[Node], labels: list[str]) -> str:
    lines = ["network refmodel {", "}"]
    for node, label in zip(nodes, labels, strict=True):
        lines += [f"// {label}", f"variable {node.name} {{"]
        lines += [f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};", "}"]
    for node in nodes:
        given = ", ".join(nodes[parent].name for parent in node.parents)
        lines.append(f"probability ( {node.name}{f' | {given}' if given else ''} ) {{")
        for states, row in zip(product(*(nodes[p].states for p in node.parents)), node.table, strict=True):
            head = f"({', '.join(states)})" if states else "table"
            lines.append(f"  {head} {_numbers(row, ', ')};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _net(nodes: list[Node], labels: list[str]) -> str:
    def nested(table: np.ndarray) -> str:
        return f"({_numbers(table) if table.ndim == 1 else ' '.join(map(nested, table))})"

    lines = ["net {", "}"]
    for node, label in zip(nodes, labels, strict=True):
        states = " ".join(f'"{state}"' for state in node.states)
        # pgmpy takes these words for the start of a block wherever they stand.
        label = re.sub(r"(node|potential) ", r"\1%20", label)
        lines += [f"node {node.name} {{", f"  states = ({states});", f'  label = "{label}";', "}"]
    for node in nodes:
        given = " ".join(nodes[parent].name for parent in node.parents)
        table = node.table.reshape(*(len(nodes[parent].states) for parent in node.parents), -1)
        lines += [
            f"potential ({node.name}{f' | {given}' if given else ''}) {{",
            f"  data = {nested(table)};",
            "}",
        ]
    return "\n".join(lines) + "\n"
