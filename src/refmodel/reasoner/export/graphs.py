"""Pictures of networks. Nodes get generated identifiers, and users' names appear only as escaped labels."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import graphviz

from refmodel import files, limits
from refmodel.models.moves import amount, in_words
from refmodel.models.network import Network
from refmodel.models.reference import FailureMode, Monitor, ReferenceSpec
from refmodel.names import key, printable

ENDINGS = (".svg", ".png", ".pdf", ".dot")
MOST_DRAWN_LINKS = 3000
_CAUSE = {"shape": "ellipse", "fillcolor": "#fde6c4"}
_INDICATOR = {"shape": "box", "fillcolor": "#cfe3f6"}
_SENSOR = {"shape": "box", "style": "filled,rounded", "fillcolor": "white"}
_KEY = "Square: condition indicator. Rounded: sensor."
_CHANGED = {"color": "#b3430b", "fontcolor": "#b3430b", "penwidth": "2"}


def _label(*lines: str) -> str:
    return graphviz.nohtml(r"\n".join(graphviz.escape(printable(line).replace("&", "&amp;")) for line in lines if line))


def _canvas(*caption: str) -> graphviz.Digraph:
    font = {"fontname": "Helvetica", "fontsize": "11"}
    layout = {
        "rankdir": "LR",
        "nodesep": "0.18",
        "ranksep": "0.6",
        "pad": "0.15",
        "label": _label(" ", *caption),
    }
    return graphviz.Digraph(
        graph_attr=font | layout, node_attr=font | {"style": "filled"}, edge_attr=font | {"fontsize": "10"}
    )


def network_graph(
    network: Network,
    label: str,
    indicators: Collection[str] = (),
    caption: str = "",
    legend: str = _KEY,
    formulas: Mapping[str, str] | None = None,
) -> graphviz.Digraph:
    """`indicators` are drawn apart from the other features. So are the learned ones, with their `formulas`."""
    formulas = formulas or {}
    indicators = {*indicators, *formulas}
    edges = [edge for forest in network.forests for edge in forest.edges]
    graph = _canvas(
        legend if indicators else "", "Double border: root. Edges show their gain." if edges else "", caption
    )
    graph.node("class", _label(label, ", ".join(network.classes) if len(network.classes) <= 5 else ""), **_CAUSE)
    ids = {name: f"f{at}" for at, name in enumerate(network.features)}
    roots = {forest.root for forest in network.forests if forest.edges}
    children = {child for _, child, _ in edges}
    for name, node in ids.items():
        style = (_INDICATOR if name in indicators else _SENSOR) | ({"peripheries": "2"} if name in roots else {})
        graph.node(node, _label(name, formulas.get(name, ""), "root" if name in roots else ""), **style)
        # The class is a parent of everything. Its faint edges must not pull the tree out of shape.
        graph.edge("class", node, color="#00000028", arrowsize="0.6", weight="0" if name in children else "1")
    largest = max((gain for *_, gain in edges), default=1)
    for parent, child, gain in edges:
        width = f"{1 + 2 * max(gain, 0) / max(largest, 1):.1f}"
        graph.edge(ids[parent], ids[child], f" {gain:,.0f} ", penwidth=width, weight="10")
    if len(ids) > 100:
        graph.attr(splines="line", nslimit="2", mclimit="0.2")
    return graph


def reference_graph(
    modes: Mapping[str, FailureMode],
    monitors: Mapping[str, Monitor],
    before: ReferenceSpec | None = None,
) -> graphviz.Digraph:
    """Modes on the left, and monitors and sensors on the right. With `before`, what differs from it is marked."""
    moved = sum(len(mode.signature) for mode in modes.values())
    links = moved + sum(len(monitor.detects) for monitor in monitors.values())
    limits.at_most(links, MOST_DRAWN_LINKS, "links to draw", "Draw one mode's with --fault NAME.")
    graph = _canvas(
        "Links to monitors show P(indicts | mode)." if monitors else "",
        "Links to sensors show the signature: red for a rise, blue for a fall." if moved else "",
        "Bold: proposed. Dashed: to be removed." if before else "",
    )
    graph.attr(ranksep="1.1", **({"splines": "line", "nslimit": "2", "mclimit": "0.2"} if links > 100 else {}))
    ids = {name: f"c{at}" for at, name in enumerate(modes)} | {
        ("monitor", name): f"m{at}" for at, name in enumerate(monitors)
    }
    for name, mode in modes.items():
        _add_mode(graph, ids[name], name, mode, mode if before is None else before.failure_modes.get(name))
    for name, monitor in monitors.items():
        node = ids["monitor", name]
        old = monitor if before is None else before.monitors.get(name)
        alarm = f"false alarm {_shift(old.false_alarm if old else None, monitor.false_alarm)}"
        same = old is not None and (old.when, old.false_alarm) == (monitor.when, monitor.false_alarm)
        title = name if old else f"{name} (new)"
        graph.node(node, _label(title, str(monitor.when or ""), alarm), **_INDICATOR, **({} if same else _CHANGED))
        was = old.detects if old else {}
        for cause in (cause for cause in was | monitor.detects if cause in modes):
            if cause not in monitor.detects:
                graph.edge(ids[cause], node, " remove ", style="dashed", **_CHANGED)
            else:
                style = {"color": "#555555"} if was.get(cause) == monitor.detects[cause] else _CHANGED
                graph.edge(ids[cause], node, f" {_shift(was.get(cause), monitor.detects[cause])} ", **style)
        for member in (member for member in monitor.members if member in monitors):
            graph.edge(ids["monitor", member], node, " and " if monitor.all_of else " or ", style="dotted")
    return graph


def _add_mode(graph: graphviz.Digraph, node: str, name: str, mode: FailureMode, old: FailureMode | None) -> None:
    """A mode, and the sensors that it moves."""
    rate = "" if mode.rate is None else f"rate {_shift(old.rate if old else None, mode.rate)}"
    lines = (
        name if old else f"{name} (new)",
        f"prior {mode.prior:g}",
        rate,
        f"limit {mode.limit:g}" if mode.limit else "",
    )
    graph.node(node, _label(*lines), **_CAUSE, **({} if old == mode else _CHANGED))
    for sensor, move in mode.signature.items():
        if amount(move):
            target, colour = f"s{key(sensor).encode().hex()}", "#b2182b" if amount(move) > 0 else "#2166ac"
            width = "1" if old and old.signature.get(sensor) == move else "2.5"
            graph.node(target, _label(sensor), **_SENSOR)
            graph.edge(node, target, f" {in_words(move)} ", color=colour, fontcolor=colour, penwidth=width)


def _shift(old: float | None, new: float) -> str:
    return f"{new:g}" if old in (None, new) else f"{old:g} to {new:g}"


def rendered(graph: graphviz.Digraph, kind: str) -> bytes:
    """pygraphviz's wheel carries Graphviz, so no `dot` program is needed."""
    if kind == "dot":
        return graph.source.encode()
    import pygraphviz

    drawn = pygraphviz.AGraph(string=graph.source)
    if kind == "png":
        drawn.graph_attr.update(dpi="144", size="60,60")
    with _without_standard_error():
        return drawn.draw(format=kind, prog="dot")


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """The wheel's Fontconfig writes complaints about a newer system's files straight to it."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def save(graph: graphviz.Digraph, path: files.PathLike) -> None:
    picture = rendered(graph, files.suffix(path, ENDINGS)[1:])
    with files.replacing(path) as draft:
        draft.write_bytes(picture)
