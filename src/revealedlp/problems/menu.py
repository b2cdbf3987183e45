"""A choice of one row from a table."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from revealedlp._arrays import DEFAULT_TOL, Indices, Matrix, Vector, as_matrix
from revealedlp.errors import InputError
from revealedlp.problems.base import ActionSet, Sense, without_round_off


class Menu(ActionSet[int]):
    """Choose one alternative. The action is its row number, and a tie goes to the first row.

    Parameters
    ----------
    features
        An ``(alternatives, dim)`` matrix, kept as ``rows``.
    sense
        ``"max"`` if the weights are utilities, ``"min"`` if they are costs.
    tol
        Two rows are the same if they differ by at most ``tol`` times each column's largest entry.

    Examples
    --------
    >>> trips = Menu([[30, 2.0], [10, 9.0]], sense="min")  # minutes, fare
    >>> trips.solve([1.0, 1.0])
    1
    >>> trips.cuts(1).tolist()
    [[20.0, -7.0]]
    """

    def __init__(
        self, features: ArrayLike, *, sense: Sense = "max", tol: float = DEFAULT_TOL
    ) -> None:
        self.rows = as_matrix(features, "features")
        if len(self.rows) == 0:
            raise InputError("features has no rows: a menu needs at least one alternative")
        super().__init__(self.rows.shape[1], sense, tol)

    @classmethod
    def _trusted(cls, rows: Matrix) -> Self:
        """A maximising menu over a finite, read-only matrix, with no check and no copy."""
        menu = cls.__new__(cls)
        menu.rows = rows
        ActionSet.__init__(menu, rows.shape[1], "max")
        return menu

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, weights: Vector) -> Vector:
        """Each row's objective value, signed so that higher is better."""
        return self.rows @ weights if self.sense == "max" else -(self.rows @ weights)

    def validate(self, action: Any) -> int:
        if type(action) is int and 0 <= action < len(self.rows):
            return action
        row: Any = action[()] if isinstance(action, np.ndarray) else action
        if isinstance(row, Real) and not isinstance(row, bool) and row in range(len(self.rows)):
            return int(float(row))
        raise InputError(f"action must be a row number from 0 to {len(self) - 1}, not {action!r}")

    def same(self, a: int, b: int) -> bool:
        return self.validate(a) == self.validate(b) or super().same(a, b)

    def _solve(self, weights: Vector) -> int:
        return int(self.values(weights).argmax())

    def _features(self, action: int) -> Vector:
        row: Vector = self.rows[action]
        return row

    def _cuts(self, action: int, limit: int) -> Matrix:
        return self._as_cuts(self.rows[action] - self.rows, self._resolution)

    def _compare(self, a: int, b: int) -> tuple[Vector, Vector]:
        return self.features(a) - self.features(b), self._resolution

    @cached_property
    def _resolution(self) -> Vector:
        resolution: Vector = self.tol * np.abs(self.rows).max(axis=0)
        return resolution

    def __repr__(self) -> str:
        return f"Menu(alternatives={len(self)}, dim={self.dim}, sense={self.sense!r})"


def stacked_cuts(menus: Sequence[Menu], actions: Sequence[int]) -> tuple[Matrix, Indices]:
    """The cuts of many validated choices in one matrix, and how many belong to each.

    This is :meth:`Menu.cuts` without the cost of a call for each menu.
    """
    tables = [menu.rows for menu in menus]
    sizes = np.fromiter(map(len, tables), np.intp, len(tables))
    rows, starts = np.concatenate(tables), sizes.cumsum() - sizes
    signs, tols = np.array([(menu._sign, menu.tol) for menu in menus]).T[:, :, None]
    resolutions = (tols * np.maximum.reduceat(np.abs(rows), starts)).repeat(sizes, axis=0)
    differences = rows[(starts + actions).repeat(sizes)] - rows
    cuts = without_round_off(differences * signs.repeat(sizes, axis=0), resolutions)
    telling = cuts.any(axis=1)
    return cuts[telling], np.add.reduceat(telling, starts, dtype=np.intp)
