"""From the gains of edges to a rooted forest."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from refmodel.errors import InputError
from refmodel.models.network import NO_PARENT, Forest
from refmodel.names import find
from refmodel.reasoner.tan.options import Edges, NetworkOptions


def no_edges(names: Sequence[str]) -> Forest:
    return Forest(tuple(names), (NO_PARENT,) * len(names), (0.0,) * len(names), tuple(range(len(names))))


def grow_forest(names: Sequence[str], gains: np.ndarray, relevance: np.ndarray, options: NetworkOptions) -> Forest:
    """`gains` is parents x children. Each tree's root is its most relevant feature; the earlier column wins a tie."""
    ranking = np.argsort(-relevance.round(6), kind="stable").tolist()
    root = find(options.root, names) if options.root is not None else None
    if root is not None:
        ranking.sort(key=lambda feature: names[feature] != root)
    # The paper joins all features in one tree, even by edges that lose.
    lift = 1 - min(gains.min(), 0) if options.edge_score == "paper" else 0
    weights = _constrained(names, gains.round(6) + lift, options)
    if options.search == "greedy":
        graph = _greedy(weights, ranking[0])
    elif options.edge_score == "bayes":
        weights[:, ranking[0]] = 0
        graph = nx.maximum_branching(_graph(weights, nx.DiGraph()))
    else:
        graph = nx.maximum_spanning_tree(_graph(np.triu(_pruned(weights)), nx.Graph()), algorithm="kruskal")
    for a, b in _pairs(options.required, names):
        if not (graph.has_edge(a, b) or graph.has_edge(b, a)):
            raise InputError(f"the required edge {names[a]} - {names[b]} closes a loop. Require fewer edges.")
    return _oriented(names, graph, gains, ranking)


def _pairs(edges: Edges, names: Sequence[str]) -> list[tuple[int, int]]:
    found = ((find(a, names), find(b, names)) for a, b in edges)
    return [(names.index(a), names.index(b)) for a, b in found if a is not None and b is not None]


def _constrained(names: Sequence[str], weights: np.ndarray, options: NetworkOptions) -> np.ndarray:
    np.fill_diagonal(weights, 0)
    required = _pairs(options.required, names)
    unbeatable = 2 * np.abs(weights).sum() + 1
    for a, b in required:
        weights[[a, b], [b, a]] += unbeatable
    for a, b in _pairs(options.forbidden, names):
        if (a, b) in required or (b, a) in required:
            raise InputError(f"the edge {names[a]} - {names[b]} is both required and forbidden.")
        weights[[a, b], [b, a]] = 0
    return weights


def _pruned(weights: np.ndarray) -> np.ndarray:
    """The weakest edge of a triangle is in no maximum spanning tree. Dropping some spares Kruskal most of its work."""
    beaten, features = np.zeros(weights.shape, bool), np.arange(len(weights))
    for neighbour in np.argsort(-weights, axis=1)[:, :4].T:
        beaten |= weights < np.minimum(weights[features, neighbour][:, None], weights[neighbour])
    return np.where(beaten | beaten.T, 0, weights)


def _graph(weights: np.ndarray, graph: nx.Graph) -> nx.Graph:
    """Edges without a gain are left out, which is what makes the result a forest."""
    graph.add_nodes_from(range(len(weights)))
    tails, heads = np.nonzero(weights > 0)
    graph.add_weighted_edges_from(zip(tails.tolist(), heads.tolist(), weights[tails, heads].tolist(), strict=True))
    return graph


def _greedy(weights: np.ndarray, root: int) -> nx.DiGraph:
    """Add the best arc until none gains. A second parent or a cycle makes an arc illegal."""
    graph, tree = nx.empty_graph(len(weights), nx.DiGraph), np.arange(len(weights))
    weights[:, root] = 0
    while weights.max() > 0:
        parent, child = divmod(int(weights.argmax()), len(weights))
        graph.add_edge(parent, child)
        tree[tree == tree[child]] = tree[parent]
        joined = tree == tree[parent]
        weights[np.ix_(joined, joined)] = weights[:, child] = 0
    return graph


def _oriented(names: Sequence[str], graph: nx.Graph, gains: np.ndarray, ranking: list[int]) -> Forest:
    parents: dict[int, int] = {}
    for root in ranking:
        if root not in parents and not (graph.is_directed() and graph.in_degree(root)):
            parents[root] = NO_PARENT
            parents.update((child, parent) for parent, child in nx.bfs_edges(graph, root))
    by_feature = tuple(parents[child] for child in range(len(names)))
    earned = (0.0 if p == NO_PARENT else float(gains[p, child]) for child, p in enumerate(by_feature))
    return Forest(tuple(names), by_feature, tuple(earned), tuple(parents))
