"""A choice of one row from a table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from revealedlp._arrays import DEFAULT_TOL, Indices, Matrix, Vector, as_matrix, frozen, is_real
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
        Two entries are the same if they differ by at most ``tol`` times their size, or times 1. In
        a column of smaller numbers, its largest takes the place of 1.

    Examples
    --------
    >>> trips = Menu([[30, 2.0], [10, 9.0]], sense="min")  # minutes, fare
    >>> trips.solve([1.0, 1.0])
    1
    >>> trips.cuts(1).tolist()
    [[20.0, -7.0]]
    """

    sense: Sense = "max"
    tol, _sign = DEFAULT_TOL, 1.0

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
        menu.rows, menu.dim = rows, rows.shape[1]
        return menu

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, weights: Vector) -> Vector:
        """Each row's objective value, signed so that higher is better."""
        values: Vector = self.rows @ weights if self.sense == "max" else -(self.rows @ weights)
        return values

    def validate(self, action: Any) -> int:
        if type(action) is int and 0 <= action < len(self.rows):
            return action
        row: Any = action[()] if isinstance(action, np.ndarray) else action
        if is_real(row) and not isinstance(row, bool) and row in range(len(self.rows)):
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
        chosen = self.rows[action]
        return self._as_cuts(chosen - self.rows, self.tol * np.maximum(np.abs(chosen), self._floor))

    def _compare(self, a: int, b: int) -> tuple[Vector, Vector]:
        first, second = self.features(a), self.features(b)
        sizes = np.maximum(np.maximum(np.abs(first), np.abs(second)), self._floor)
        return first - second, self.tol * sizes

    @cached_property
    def _floor(self) -> Vector:
        return _floors(np.abs(self.rows).max(axis=0))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        frozen(self.rows)  # NumPy's copies are writable

    def __repr__(self) -> str:
        return f"Menu(alternatives={len(self)}, dim={self.dim}, sense={self.sense!r})"


def _floors(largest: Matrix) -> Matrix:
    """The size below which an entry's tolerance stops shrinking, from its column's largest.

    A huge entry, such as a price that stands for "not on sale", must not hide the differences
    between the others. It does bring some round-off with it.
    """
    return np.maximum(np.minimum(largest, 1.0), 1e-5 * largest)


def stacked_cuts(menus: Sequence[Menu], actions: Sequence[int]) -> tuple[Matrix, Indices]:
    """The cuts of many validated choices in one matrix, and how many belong to each.

    This is :meth:`Menu.cuts` without the cost of a call for each menu.
    """
    tables = [menu.rows for menu in menus]
    sizes = np.fromiter(map(len, tables), np.intp, len(tables))
    rows, starts = np.concatenate(tables), sizes.cumsum() - sizes
    signs, tols = np.array([(menu._sign, menu.tol) for menu in menus]).T[:, :, None]
    chosen, floors = rows[starts + actions], _floors(np.maximum.reduceat(np.abs(rows), starts))
    resolutions = (tols * np.maximum(np.abs(chosen), floors)).repeat(sizes, axis=0)
    differences = chosen.repeat(sizes, axis=0) - rows
    cuts = without_round_off(differences * signs.repeat(sizes, axis=0), resolutions)
    telling = cuts.any(axis=1)
    return cuts[telling], np.add.reduceat(telling, starts, dtype=np.intp)
