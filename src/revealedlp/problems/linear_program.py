"""Linear and mixed-integer programs as action sets."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from revealedlp._arrays import (
    DEFAULT_TOL,
    MAX_ENTRIES,
    DenseOrSparse,
    Mask,
    Matrix,
    Vector,
    as_dense_or_sparse,
    as_number,
    as_vector,
    frozen,
)
from revealedlp._solvers.linear_model import LinearModel
from revealedlp._solvers.model_files import read_model
from revealedlp.errors import InputError, UnboundedError
from revealedlp.problems import moves
from revealedlp.problems.base import CHEAP_CUTS, ROUND_OFF, Sense
from revealedlp.problems.program_inputs import (
    as_bounds,
    as_integrality,
    as_rows,
    spread_bounds,
    stack_rows,
)
from revealedlp.problems.vector_set import VectorSet

_MAX_SNAP_ENTRIES = 1_000_000


class LinearProgram(VectorSet):
    """Optimise over ``A_ub @ x <= b_ub``, ``A_eq @ x == b_eq`` and the bounds.

    The cuts of an action are the edges that leave it or, in a small integer program, all the other
    feasible points. A tie is broken the same way whatever was solved before.

    Parameters
    ----------
    A_ub, b_ub, A_eq, b_eq
        The constraints, dense or sparse.
    sense
        ``"max"`` or ``"min"``.
    bounds
        One ``(lower, upper)`` pair for all variables, or a pair for each. None is no bound.
    integrality
        Whether each variable, or all, must be a whole number.
    features
        An ``(n_variables, dim)`` matrix. By default the variables are the features.
    tol
        Each coordinate of an action may be off by ``tol`` times its size, or times 1.

    Attributes
    ----------
    objective, offset
        After :meth:`read`, the file's own objective, ``objective @ x + offset``.

    Examples
    --------
    >>> plant = LinearProgram([[1, 2], [3, 1]], [4, 6], sense="max", bounds=(0, None))
    >>> plant.solve([1.0, 1.0]).round(6).tolist()
    [1.6, 1.2]
    """

    A_ub: DenseOrSparse
    b_ub: Vector
    A_eq: DenseOrSparse
    b_eq: Vector
    objective: Vector | None = None
    offset = 0.0

    def __init__(
        self,
        A_ub: ArrayLike | None = None,
        b_ub: ArrayLike | None = None,
        A_eq: ArrayLike | None = None,
        b_eq: ArrayLike | None = None,
        *,
        sense: Sense,
        bounds: Any,
        integrality: ArrayLike | None = None,
        features: ArrayLike | None = None,
        tol: float = DEFAULT_TOL,
    ) -> None:
        inequalities, equalities = as_rows(A_ub, b_ub, "ub"), as_rows(A_eq, b_eq, "eq")
        pairs = as_bounds(bounds)
        if given := inequalities or equalities:
            size = given[0].shape[1]
        elif pairs.ndim == 2:
            size = len(pairs)
        elif features is not None:
            size = max(as_dense_or_sparse(features, "features").shape[0], 1)
        else:
            raise InputError("with no constraints, bounds needs a pair for each variable")
        no_rows = np.empty((0, size)), np.empty(0)
        self.A_ub, self.b_ub = inequalities or no_rows
        self.A_eq, self.b_eq = equalities or no_rows
        if self.A_eq.shape[1] != size:
            raise InputError(f"A_ub has {size} columns, but A_eq has {self.A_eq.shape[1]}")
        self.lower, self.upper = spread_bounds(pairs, size)
        self.integrality = as_integrality(integrality, size)
        super().__init__(size, features, sense, tol)
        self._matrix = stack_rows(self.A_ub, self.A_eq)
        self._sides = np.concatenate([self.b_ub, self.b_eq])

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, tol: float = DEFAULT_TOL) -> Self:
        """The program in an MPS or LP file, with the file's sense and ``objective``."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be a file's path, not {type(path).__name__}")
        model = read_model(Path(path))
        equal = model.row_lower == model.row_upper
        above, below = ~equal & (model.row_upper < np.inf), ~equal & (model.row_lower > -np.inf)
        program = cls(
            stack_rows(model.matrix[above], -model.matrix[below]),
            np.concatenate([model.row_upper[above], -model.row_lower[below]]),
            model.matrix[equal],
            model.row_upper[equal],
            sense="max" if model.maximize else "min",
            bounds=np.column_stack([model.lower, model.upper]),
            integrality=model.integer,
            tol=tol,
        )
        program.objective, program.offset = frozen(model.objective), model.offset
        return program

    def with_constraint(self, normal: ArrayLike, offset: float) -> "LinearProgram":
        """A new program that also requires ``normal @ x <= offset``."""
        program = LinearProgram(
            stack_rows(self.A_ub, as_vector(normal, "normal", self.n_variables)[None]),
            np.append(self.b_ub, as_number(offset, "offset")),
            self.A_eq,
            self.b_eq,
            sense=self.sense,
            bounds=np.column_stack([self.lower, self.upper]),
            integrality=self.integrality,
            features=self.feature_matrix,
            tol=self.tol,
        )
        program.objective, program.offset = self.objective, self.offset
        return program

    def validate(self, action: Any) -> Vector:
        """The action, snapped to its vertex or face if it was rounded."""
        point, allowance = self._within_bounds(action)
        excess, allowed = self._excess(point), self._row_allowance(allowance)
        if (excess > allowed).any():
            i, first_equality = int((excess > allowed).argmax()), len(self.b_ub)
            row = f"{i} of A_ub" if i < first_equality else f"{i - first_equality} of A_eq"
            raise InputError(
                f"action is infeasible: it violates row {row} by {excess[i]:.3g}. "
                f"If it was rounded, build the program with a tol above {self.tol:g}"
            )
        return self._snap(point, allowance, excess >= -allowed, allowed)

    def _solve(self, weights: Vector) -> Vector:
        gains, points = self._gains(weights), self._few_points
        if points is not None and len(points):
            best: Vector = points[(points @ gains).argmax()].copy()
            return best
        try:
            return self._model.maximize(gains)
        except UnboundedError as error:
            error.cut = self._cuts_against(error.ray[None])[0]
            raise

    @cached_property
    def _model(self) -> LinearModel:
        floors = self._sides.copy()
        floors[: len(self.b_ub)] = -np.inf
        return LinearModel(
            self._matrix, floors, self._sides, self.lower, self.upper, self.integrality
        )

    def _floor(self) -> Vector:
        # Variables far smaller than 1 would be swamped by an allowance of tol.
        return np.minimum(self._model.units * 1e3, 1.0)

    def _excess(self, points: Matrix) -> Matrix:
        """By how much each row is violated. It is negative where a row has slack."""
        excess: Matrix = (self._matrix @ points.T).T - self._sides
        equalities = excess[..., len(self.b_ub) :]
        np.abs(equalities, out=equalities)
        return excess

    def _row_allowance(self, allowance: Vector) -> Vector:
        allowed: Vector = self._matrix_sizes @ allowance
        return allowed

    @cached_property
    def _matrix_sizes(self) -> DenseOrSparse:
        return abs(self._matrix)

    def _snap(self, point: Vector, allowance: Vector, active: Mask, allowed: Vector) -> Vector:
        """The nearby point that meets the active rows and bounds exactly, if there is one."""
        snapped = self._snap_to_bounds(point, allowance)
        exact = ROUND_OFF * allowed[active]
        if (np.abs(self._excess(snapped)[active]) <= exact).all():
            return snapped
        free = (snapped > self.lower) & (snapped < self.upper)
        if self.integrality is not None:
            free &= ~self.integrality
        active = active & (allowed > 0)
        if free.any() and active.sum() * self.n_variables <= _MAX_SNAP_ENTRIES:
            rows = self._dense_rows(active)
            misses = (self._sides[active] - rows @ snapped) / allowed[active]
            steps = np.linalg.lstsq(rows[:, free] * allowance[free] / allowed[active, None], misses)
            snapped[free] += steps[0] * allowance[free]
            settled = (self._excess(snapped) <= ROUND_OFF * allowed).all()
            if settled and np.abs(steps[0]).max() <= 10:
                return np.clip(snapped, self.lower, self.upper)
        return np.clip(point, self.lower, self.upper)

    def _dense_rows(self, chosen: Mask) -> Matrix:
        rows = self._matrix[chosen]
        dense: Matrix = rows.toarray() if sparse.issparse(rows) else rows
        return dense

    def _cuts(self, action: Vector, limit: int) -> Matrix | None:
        if self.integrality is not None:
            points = self._feasible_points(limit)
            return None if points is None else self._cuts_against(points - action)
        if not self._edges_are_affordable(limit):
            return None
        directions = moves.edge_directions(*self._walls(action), limit)
        return None if directions is None else self._cuts_along(action, directions)

    def _nearby_cuts(self, action: Vector) -> Matrix:
        if self.integrality is not None:
            steps = moves.unit_moves(
                self.integrality & (action + 1 <= self.upper),
                self.integrality & (action - 1 >= self.lower),
            )
            return self._cuts_against(steps[self._are_feasible(action + steps)])
        if not self._edges_are_affordable(CHEAP_CUTS):
            return super()._nearby_cuts(action)
        return self._cuts_along(action, moves.some_edge_directions(*self._walls(action)))

    def _edges_are_affordable(self, limit: int) -> bool:
        entries = self.n_variables * max(self._matrix.shape)
        return bool(entries <= min(64 * limit, MAX_ENTRIES // 4))

    def _walls(self, point: Vector) -> tuple[Matrix, Matrix]:
        """The active inequalities and the equalities, with each variable in the solver's units."""
        units, allowance = self._model.units, self._allowance(point)
        active = self._excess(point) >= -self._row_allowance(allowance)
        equal = np.arange(len(active)) >= len(self.b_ub)
        at_lower, at_upper = point - self.lower <= allowance, self.upper - point <= allowance
        axes = np.eye(self.n_variables)
        walls = [self._dense_rows(active & ~equal) * units]
        walls += [axes[at_upper & ~at_lower], -axes[at_lower & ~at_upper]]
        equalities = [self._dense_rows(equal) * units, axes[at_lower & at_upper]]
        return np.vstack(walls), np.vstack(equalities)

    def _cuts_along(self, point: Vector, directions: Matrix) -> Matrix:
        """The cut against the far end of each edge, or a unit along it if it has no end."""
        directions = directions * self._model.units
        allowance = self._allowance(point)
        rates = np.hstack([(self._matrix @ directions.T).T, directions, -directions])
        room = np.concatenate([-self._excess(point), self.upper - point, point - self.lower])
        allowed = np.concatenate([self._row_allowance(allowance), allowance, allowance])
        steps = moves.longest_steps(rates, np.where(room > allowed, room, 0.0))
        return self._cuts_against(np.where(steps < 1e12, steps, 1.0)[:, None] * directions)

    @cached_property
    def _few_points(self) -> Matrix | None:
        """The feasible points, if looking at all of them is quicker than branch and bound."""
        return None if self.integrality is None else self._feasible_points(256)

    def _feasible_points(self, limit: int) -> Matrix | None:
        if self.integrality is None or not self.integrality.all():
            return None
        limit = min(limit, MAX_ENTRIES // max(len(self._sides), 1))
        points = moves.integer_points(self.lower, self._implied_upper(), limit)
        return None if points is None else points[self._are_feasible(points)]

    def _implied_upper(self) -> Vector:
        """The upper bounds, tightened by the rows that have no negative entry."""
        if np.isfinite(self.upper).all() or not np.isfinite(self.lower).all():
            return self.upper
        entries = sparse.coo_array(self._matrix)
        packing = ~np.isin(entries.row, entries.row[entries.data < 0])
        room = (self._sides - self._matrix @ self.lower)[entries.row] / entries.data
        upper = self.upper.copy()
        columns = entries.col[packing]
        np.minimum.at(upper, columns, self.lower[columns] + room[packing] * (1 + 1e-9))
        return upper

    def _are_feasible(self, points: Matrix) -> Mask:
        round_off = 1e-12 * (self._matrix_sizes @ np.abs(points).T).T
        return np.asarray((self._excess(points) <= round_off).all(axis=1))

    def __repr__(self) -> str:
        kind = "" if self.integrality is None else f", integer={self.integrality.sum()}"
        size = f"variables={self.n_variables}, rows={len(self._sides)}"
        return f"LinearProgram({size}{kind}, sense={self.sense!r})"
