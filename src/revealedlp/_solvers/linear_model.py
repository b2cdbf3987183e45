"""A linear or integer feasible set, in any units, that holds arrays only and so pickles."""

import numpy as np

from revealedlp._arrays import DenseOrSparse, Mask, Vector
from revealedlp._solvers.highs import maximize_scaled
from revealedlp._solvers.scaling import scale_model
from revealedlp.errors import SolverError, UnboundedError


class LinearModel:
    """The set ``row_lower <= matrix @ x <= row_upper``, ``lower <= x <= upper``, ready to solve.

    The matrix is a finite dense or CSR array. Any of the four sides may hold infinities.

    Attributes
    ----------
    units
        1 for each variable, or its likely size if that is far from 1.
    """

    def __init__(
        self,
        matrix: DenseOrSparse,
        row_lower: Vector,
        row_upper: Vector,
        lower: Vector,
        upper: Vector,
        integer: Mask | None = None,
    ) -> None:
        self.matrix, self.integer = matrix, integer
        self.row_lower, self.row_upper = row_lower, row_upper
        self.lower, self.upper = lower, upper
        self.units, self._scalings = scale_model(
            matrix, row_lower, row_upper, lower, upper, integer
        )

    def maximize(self, objective: Vector) -> Vector:
        """An optimal vertex, or ``InfeasibleError``, ``UnboundedError`` or ``SolverError``."""
        point = self._best_of_scalings(objective)
        if self.integer is not None and self._violation(point) > 1:
            raise SolverError(
                "the solver's answer breaks a constraint once its integer variables are rounded: "
                "make the largest coefficients, such as a big M, no larger than they need be",
                "inaccurate",
            )
        return point

    def _best_of_scalings(self, objective: Vector) -> Vector:
        if len(self._scalings) == 1:
            return maximize_scaled(self._scalings[0], objective)
        # A scaling that does not suit the model gives a point that is infeasible or not optimal.
        points: list[Vector] = []
        errors: list[SolverError] = []
        for scaling in self._scalings:
            try:
                points.append(
                    self._without_round_off(maximize_scaled(scaling, objective), scaling.units)
                )
            except UnboundedError as error:
                ray = self._without_round_off(error.ray, scaling.units)
                if self._violation(ray, is_ray=True) <= 1 and self._violation(error.action) <= 1:
                    raise
                errors.append(error)
            except SolverError as error:
                errors.append(error)
        feasible = [point for point in points if self._violation(point) <= 1]
        if feasible:
            return max(feasible, key=lambda point: objective @ point)
        if errors:
            raise errors[-1]
        return min(points, key=self._violation)

    @staticmethod
    def _without_round_off(point: Vector, units: Vector) -> Vector:
        sizes = np.abs(point / units)
        return np.where(sizes > 1e-14 * min(sizes.max(), 1.0), point, 0.0)

    def _violation(self, point: Vector, is_ray: bool = False) -> float:
        """The worst violation, in multiples of what the solver's tolerance can explain."""
        smallest = 0.0 if is_ray else np.minimum(self._scalings[-1].units, 1.0)
        sizes = np.maximum(np.abs(point), smallest)
        if self.integer is not None and not is_ray:
            sizes = np.where(self.integer, np.abs(point), sizes)  # they have been rounded
        values = np.concatenate([self.matrix @ point, point])
        allowed = 1e-7 * np.concatenate([abs(self.matrix) @ sizes, sizes])
        floors = np.concatenate([self.row_lower, self.lower])
        ceilings = np.concatenate([self.row_upper, self.upper])
        if is_ray:
            floors, ceilings = (np.where(np.isinf(side), side, 0.0) for side in (floors, ceilings))
        return float((np.maximum(floors - values, values - ceilings) / (allowed + 1e-200)).max())
