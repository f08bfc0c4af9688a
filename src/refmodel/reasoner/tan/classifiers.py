"""Naive Bayes and TAN as scikit-learn estimators."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from refmodel import limits
from refmodel.data.columns import Column
from refmodel.data.io.cells import feature_column
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.reasoner.export import exchange
from refmodel.reasoner.tan.codes import Bins
from refmodel.reasoner.tan.fitting import fit_network
from refmodel.reasoner.tan.inference import log_likelihood, log_prior, normalised
from refmodel.reasoner.tan.options import Edges, NetworkOptions


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """What naive Bayes and TAN share, which is everything but their options."""

    _tree: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn bins, structure and tables from `X`, rows x features, and a label per row `y`.

        A row counts as often as its `sample_weight` says. Weights that average less than 1 are scaled up to that.
        """
        columns, labels = self.prepare(X, y)
        weights = None if sample_weight is None else _checked_weights(sample_weight, len(labels))
        self.network_ = fit_network(columns, labels, [str(name) for name in self.classes_], self.options(), weights)
        self.cuts_ = {v.name: list(v.cuts) for v in self.network_.variables if v.categories is None}
        self.edges_ = [(a, b) for forest in self.network_.forests for a, b, _ in forest.edges]
        self.root_ = self.network_.forests[-1].root if self._tree else None
        return self

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Rows x classes: ln P(class, row). Missing values are summed out."""
        check_is_fitted(self, "network_")
        columns = self._columns(X, reset=False)
        joint = log_likelihood(self.network_, columns, len(next(iter(columns.values()))))
        joint += log_prior(self.network_)
        return joint

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows x classes, in the order of `classes_`."""
        return normalised(self.predict_joint_log_proba(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logs of `predict_proba`, without its underflow."""
        return log_softmax(self.predict_joint_log_proba(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        best = self.predict_joint_log_proba(X).argmax(axis=1)
        return self.classes_.take(best)

    def to_pgmpy(self) -> Any:
        """The network as a pgmpy model. Its class node has the name of `y`, or else `fault`."""
        check_is_fitted(self, "network_")
        return exchange.to_pgmpy(exchange.network_nodes(self.network_, self.label_))

    def export(self, path: PathLike) -> None:
        """Write the network as `.xmlbif`, `.bif` or `.net`."""
        check_is_fitted(self, "network_")
        exchange.export(exchange.network_nodes(self.network_, self.label_), path)

    def options(self) -> NetworkOptions:
        """This estimator's parameters, as the functions that fit a network take them."""
        return NetworkOptions(tree=self._tree, **self.get_params())

    def prepare(self, X: Any, y: Any) -> tuple[dict[str, Column], np.ndarray]:
        """Check training data, note its features and classes, and return its columns and coded labels."""
        columns = self._columns(X, reset=True)
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        self.label_ = str(getattr(y, "name", None) or "fault")
        labels, found = pd.factorize(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True))
        if (labels < 0).any():
            raise InputError(f"y has no label in row {labels.argmin()}. Drop the rows where y is NaN.")
        self.classes_, rank = np.unique(np.asarray(found), return_inverse=True)
        check_classification_targets(np.repeat(np.array(self.classes_.tolist()), 3))
        check_consistent_length(next(iter(columns.values())), labels)
        limits.at_most(len(self.classes_), limits.CLASSES, "classes", "Is y the column of labels?")
        if len(self.classes_) < 2:
            raise InputError(f"y holds one class, {self.classes_[0]}. Learning needs at least two.")
        return columns, rank.astype(np.uint8).take(labels)

    def _columns(self, X: Any, reset: bool) -> dict[str, Column]:
        if hasattr(X, "to_pandas"):  # A frame of polars, or a table of Arrow.
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame) and X.size:
            if X.columns.has_duplicates:
                raise InputError(f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}.")
            if not reset and set(map(str, X.columns)) == set(self._names):
                return {str(name): feature_column(str(name), cells) for name, cells in X.items()}
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False))
        if reset:
            self._names: list[str] = [str(name) for name in X.columns]
        return {name: feature_column(name, c) for name, (_, c) in zip(self._names, X.items(), strict=True)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _checked_weights(given: Any, rows: int) -> np.ndarray:
    weights = np.asarray(given, float)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,) or not np.all((weights >= 0) & np.isfinite(weights)) or not weights.any():
        raise InputError(f"sample_weight must hold {rows} numbers that are not negative, and not all zero.")
    return weights / min(weights[weights > 0].mean(), 1)


class NaiveBayesClassifier(NetworkClassifier):
    """Features independent given the class.

    Parameters
    ----------
    bins, priors : As for `TANClassifier`.

    Examples
    --------
    >>> from refmodel import NaiveBayesClassifier
    >>> X, y = [[1.0], [2.0], [8.0], [9.0]], ["nominal", "nominal", "hot", "hot"]
    >>> NaiveBayesClassifier(bins=2).fit(X, y).predict([[7.5]]).tolist()
    ['hot']
    """

    _tree = False

    def __init__(self, bins: Bins = "auto", *, priors: Mapping[str, float] | None = None) -> None:
        self.bins = bins
        self.priors = priors


class TANClassifier(NetworkClassifier):
    """Tree Augmented Naive Bayes: each feature depends on the class and at most one other feature.

    Parameters
    ----------
    bins : "auto" (the most useful of Fayyad and Irani's cuts), "fine" (more of them), "mdl" (all), "quantile", a number
        of quantile bins, {column: cuts}, or None for linear-Gaussian nodes. Categories are never binned.
    edge_score : "bic", "bayes", or "paper" for the textbook's BIC and a tree over all features.
    search : "spanning-tree" or "greedy".
    root : a feature; by default the one that tells most about the class.
    required, forbidden : pairs of features that must, or must not, be joined.
    priors : {class: rate}. Classes not named share the remainder.

    Examples
    --------
    >>> from refmodel import TANClassifier, simulate
    >>> flights = simulate(engines=20).flights
    >>> X, y = flights[["SmFan", "SmLPC", "SmHPC"]], flights["fault"]
    >>> TANClassifier(root="SmLPC", required=[("SmLPC", "SmHPC")]).fit(X, y).root_
    'SmLPC'
    """

    _tree = True

    def __init__(
        self,
        bins: Bins = "auto",
        *,
        edge_score: str = "bic",
        search: str = "spanning-tree",
        root: str | None = None,
        required: Edges = (),
        forbidden: Edges = (),
        priors: Mapping[str, float] | None = None,
    ) -> None:
        self.bins = bins
        self.edge_score = edge_score
        self.search = search
        self.root = root
        self.required = required
        self.forbidden = forbidden
        self.priors = priors
