"""Weighing the plain forecasts, from which the trees start, and the trees themselves."""

from dataclasses import dataclass, replace

import numpy as np

from refmodel.models.storage.arrays import Array
from refmodel.prognostics.describer import Description
from refmodel.prognostics.linear import Line

LEAST_EXAMPLES = 100  # Of one kind. With fewer, it is weighed and calibrated like all.
_WHOLE_BAG = 1.5  # Held-out forecasts come from a fifth of the members, so all of them together deserve more trust.


@dataclass(frozen=True)
class Blend:
    """All weights come from held-out engines, so with few failures the plainest forecasts prevail."""

    line: Line
    weights: Array  # (healthy, faulty) x (the curves, growth to a limit, age alone, the line).
    trust: Array  # (healthy, faulty): the share of the trees' correction that is taken.

    @staticmethod
    def fit(
        described: Description, remaining: np.ndarray, weight: np.ndarray, fold: np.ndarray
    ) -> tuple["Blend", np.ndarray]:
        """With the examples' own blended forecasts. The trees are trusted in full until `with_trust`."""
        from scipy.optimize import nnls

        line, by_line = Line.fit(described.quantities, remaining, fold)
        errors = np.column_stack([described.forecasts, by_line]) - np.minimum(remaining, 1)[:, None]
        errors *= np.sqrt(weight)[:, None]

        def best_shares(rows: np.ndarray) -> np.ndarray:
            """Those that add up to 1 and give the least squared error, by Lawson and Hanson's reduction."""
            shares = nnls(np.vstack([errors[rows], np.ones(errors.shape[1])]), np.append(np.zeros(rows.sum()), 1))[0]
            return shares / shares.sum()

        blend = Blend(line, np.array([*map(best_shares, _groups(described))]), np.ones(2))
        return blend, blend.plain(described, by_line)

    def with_trust(
        self, described: Description, plain: np.ndarray, trees: np.ndarray, remaining: np.ndarray, weight: np.ndarray
    ) -> "Blend":
        change, error = trees - plain, np.minimum(remaining, 1) - plain
        best = [
            (weight * change)[rows] @ error[rows] / ((weight * change)[rows] @ change[rows] + 1e-12)
            for rows in _groups(described)
        ]
        return replace(self, trust=np.clip(_WHOLE_BAG * np.array(best), 0, 1))

    def plain(self, described: Description, by_line: np.ndarray | None = None) -> np.ndarray:
        by_line = self.line.predict(described.quantities) if by_line is None else by_line
        forecasts = np.column_stack([described.forecasts, by_line])
        return np.sum(forecasts * self.weights[described.faulty], axis=1).round(5)

    def final(self, described: Description, plain: np.ndarray, trees: np.ndarray) -> np.ndarray:
        return plain + self.trust[described.faulty] * (trees - plain)


def _groups(described: Description) -> list[np.ndarray]:
    """The healthy examples and the faulty ones, or all in place of too few."""
    return [rows | (rows.sum() < LEAST_EXAMPLES) for rows in (described.faulty == 0, described.faulty == 1)]
