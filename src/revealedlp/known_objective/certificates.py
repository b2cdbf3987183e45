"""What LP duality proves from past optima: that a point is infeasible, or the data impossible."""

from typing import NamedTuple, Self

import numpy as np

from revealedlp._arrays import Matrix, Vector
from revealedlp.geometry.half_spaces import HalfSpace


class Certificates(NamedTuple):
    r"""Observed optima, each with the range of its constraint's multiplier.

    If :math:`x_t` was optimal under :math:`p_t \cdot x \le b_t`, some :math:`\lambda_t \ge 0` has
    :math:`c \cdot (z - x_t) \le \lambda_t\, p_t \cdot (z - x_t)` for every feasible :math:`z`. The
    other observed points confine :math:`\lambda_t` to an interval, and it is 0 if the constraint
    was slack. Some polytope explains the observations exactly when no interval is empty.
    """

    objective: Vector
    points: Matrix
    normals: Matrix
    errors: Matrix
    """The error allowed in each coordinate of each point."""
    lowest: Vector
    highest: Vector

    @classmethod
    def start(cls, objective: Vector) -> Self:
        """Before any observation."""
        no_rows = np.empty((0, len(objective)))
        return cls(objective, no_rows, no_rows, no_rows, np.empty(0), np.empty(0))

    def after(self, half_space: HalfSpace, point: Vector, error: Vector, is_slack: bool) -> Self:
        """Add an observation. It narrows the old intervals, and the old points narrow its own."""
        steps, errors = point - self.points, error + self.errors
        normal = half_space.scaled_normal
        lowest, highest = _multiplier_limits(*self._gains_and_rises(steps, errors, self.normals))
        own_lowest, own_highest = _multiplier_limits(*self._gains_and_rises(-steps, errors, normal))
        return type(self)(
            self.objective,
            np.vstack([self.points, point]),
            np.vstack([self.normals, normal]),
            np.vstack([self.errors, error]),
            np.append(np.maximum(self.lowest, lowest), own_lowest.max(initial=0.0)),
            np.append(
                np.minimum(self.highest, highest),
                own_highest.min(initial=0.0 if is_slack else np.inf),
            ),
        )

    def contradicted(self) -> int | None:
        """The row of an observation that the others prove was not optimal, if there is one."""
        empty = np.flatnonzero(self.lowest > self.highest)
        return int(empty[0]) if len(empty) else None

    def proves_best(self, point: Vector) -> bool:
        """Whether the point was optimal under a slack constraint, and so is the best of all."""
        return bool((self.points[self.highest == 0] == point).all(axis=1).any())

    def violations(self, point: Vector, error: Vector) -> Vector:
        """For each observation, a number that is positive if it proves the point infeasible."""
        gains, rises = self._gains_and_rises(point - self.points, error + self.errors, self.normals)
        multipliers = np.where(rises > 0, self.highest, self.lowest)
        return gains - np.minimum(multipliers, 1e100) * rises

    def _gains_and_rises(
        self, steps: Matrix, errors: Matrix, normals: Matrix
    ) -> tuple[Vector, Vector]:
        """The least that each step gains in objective, and the most it rises in its constraint."""
        gains = steps @ self.objective - errors @ np.abs(self.objective)
        return gains, (steps * normals + errors * np.abs(normals)).sum(axis=1)


def _multiplier_limits(gains: Vector, rises: Vector) -> tuple[Vector, Vector]:
    """The range of multipliers for which ``gain <= multiplier * rise``, pair by pair."""
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        ratios = gains / rises
    return np.where(rises > 0, ratios, 0.0), np.where(rises < 0, ratios, np.inf)
