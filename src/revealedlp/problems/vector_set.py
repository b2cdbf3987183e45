"""Action sets whose actions are vectors, with features linear in them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealedlp._arrays import (
    DEFAULT_TOL,
    MAX_ENTRIES,
    Mask,
    Matrix,
    Vector,
    as_dense_or_sparse,
    as_vector,
    frozen,
)
from revealedlp.errors import InputError
from revealedlp.problems.base import ActionSet, Sense


class VectorSet(ActionSet[Vector]):
    """A set of vectors ``x`` between ``lower`` and ``upper``, with features ``x @ feature_matrix``.

    A coordinate may be off by ``tol`` times its size, or times 1 if that is more: a number saved
    to six decimals is. Every other tolerance follows from that allowance.
    """

    lower: Vector
    upper: Vector
    integrality: Mask | None = None

    def __init__(
        self, n_variables: int, features: ArrayLike | None, sense: Sense, tol: float
    ) -> None:
        self.n_variables = n_variables
        self.feature_matrix = None if features is None else as_dense_or_sparse(features, "features")
        shape = (n_variables,) * 2 if self.feature_matrix is None else self.feature_matrix.shape
        if shape[0] != n_variables:
            raise InputError(f"features needs a row for each of {n_variables} variables: {shape}")
        super().__init__(shape[1], sense, tol)

    def _gains(self, weights: Vector) -> Vector:
        """What a unit of each variable adds to the objective, signed so that higher is better."""
        gains = weights if self.feature_matrix is None else self.feature_matrix @ weights
        return self._sign * gains

    def _features(self, action: Vector) -> Vector:
        return action if self.feature_matrix is None else action @ self.feature_matrix

    def _feature_sizes(self, sizes: Matrix) -> Matrix:
        """The most that each feature moves when the variables move by ``sizes``."""
        return sizes if self.feature_matrix is None else sizes @ abs(self.feature_matrix)

    def _floor(self) -> Vector | float:
        """The size below which a coordinate's allowance stops shrinking."""
        return 1.0

    def _allowance(self, point: Vector) -> Vector:
        """How far each coordinate of a parsed point may be from its true value."""
        floor = self._floor()
        if self.integrality is not None:
            floor = np.where(self.integrality, 0.0, floor)  # parsing has rounded these
        return self.tol * np.maximum(np.abs(point), floor)

    def _parse(self, action: Any) -> Vector:
        point = as_vector(action, "action", self.n_variables)
        if self.integrality is None:
            return point
        whole = np.rint(point) + 0.0
        near = np.abs(point - whole) <= self.tol * np.maximum(np.abs(whole), 1.0)
        return np.where(self.integrality & near, whole, point)

    def _within_bounds(self, action: Any) -> tuple[Vector, Vector]:
        """The parsed action and its allowance, after checking its bounds and integrality."""
        point = self._parse(action)
        allowance = self._allowance(point)
        outside = np.maximum(self.lower - point, point - self.upper) > allowance
        if outside.any():
            j = int(outside.argmax())
            bounds = f"[{self.lower[j]:g}, {self.upper[j]:g}]"
            raise InputError(f"action[{j}] is {point[j]:.10g}, outside its bounds {bounds}")
        if self.integrality is not None:
            fractional = self.integrality & (point != np.rint(point))
            if fractional.any():
                j = int(fractional.argmax())
                raise InputError(f"action[{j}] is {point[j]:.10g}, but must be a whole number")
        return point, allowance

    def _snap_to_bounds(self, point: Vector, allowance: Vector) -> Vector:
        nearer = np.where(point - self.lower <= self.upper - point, self.lower, self.upper)
        return np.where(np.abs(point - nearer) <= allowance, nearer, point)

    def _compare(self, a: Vector, b: Vector) -> tuple[Vector, Vector]:
        first, second = self._parse(a), self._parse(b)
        allowance = self._allowance(np.maximum(np.abs(first), np.abs(second)))
        return self._features(first - second), self._feature_sizes(allowance)

    def _moves(self, action: Vector, limit: int) -> Matrix | None:
        """Steps to other actions, one of which improves on any action that is not optimal."""
        return None

    def _nearby_moves(self, action: Vector) -> Matrix:
        """Some steps to other actions."""
        return np.empty((0, self.n_variables))

    def _cuts(self, action: Vector, limit: int) -> Matrix | None:
        moves = self._moves(action, limit)
        if moves is None or len(moves) * self.dim > MAX_ENTRIES:
            return None
        return self._cuts_against(moves)

    def _nearby_cuts(self, action: Vector) -> Matrix:
        moves = self._nearby_moves(action)[: MAX_ENTRIES // self.dim]
        return self._cuts_against(moves) if len(moves) else np.empty((0, self.dim))

    def _cuts_against(self, moves: Matrix) -> Matrix:
        """The cuts that say that none of these moves away from an action improves on it."""
        sizes = self._feature_sizes(np.abs(moves))
        return self._as_cuts(-self._features(moves), DEFAULT_TOL * sizes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for value in state.values():
            if isinstance(value, np.ndarray):
                frozen(value)  # NumPy's copies are writable
