"""Linear and integer programs through HiGHS.

One ``Highs`` object is reused per thread, and the whole model is passed on every solve, so the
answer to a tie never depends on what was solved before. Models hold arrays only, and so pickle.
"""

import threading
from typing import Any

import highspy
import numpy as np

from revealedlp._arrays import DenseOrSparse, Mask, Vector
from revealedlp._solvers.scaling import scale_model
from revealedlp.errors import InfeasibleError, SolverError, UnboundedError

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",  # slower on small models, and calls some unbounded ones infeasible
    "threads": 1,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "mip_feasibility_tolerance": 1e-9,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "small_matrix_value": 1e-12,
    "infinite_bound": np.inf,
}
# HiGHS's tolerances are absolute, so costs are scaled to this size: it then tells apart
# objective values that differ by 1e-12 of the largest cost.
_LARGEST_COST = 1024.0
_ROWWISE = int(highspy.MatrixFormat.kRowwise)
_MAXIMIZE = int(highspy.ObjSense.kMaximize)
_Status = highspy.HighsModelStatus
_per_thread = threading.local()


def check(status: Any, doing: str) -> None:
    """Raise for the failures that highspy reports only by return code."""
    if status == highspy.HighsStatus.kError:
        raise SolverError(f"HiGHS failed while {doing}")


def new_highs() -> Any:
    """A quiet ``Highs`` object with tight tolerances."""
    highs = highspy.Highs()
    for option, value in _OPTIONS.items():
        check(highs.setOptionValue(option, value), f"setting {option}")
    return highs


def run_highs(highs: Any) -> Any:
    """Solve the model that ``highs`` holds, and return the model's status."""
    if highs.run() == highspy.HighsStatus.kError and highs.getModelStatus() == _Status.kNotset:
        # Someone else, such as cvxpy, has started the shared scheduler with more threads.
        check(highs.setOptionValue("threads", 0), "setting threads")
        highs.run()
    return highs.getModelStatus()


def _shared_highs() -> Any:
    if not hasattr(_per_thread, "highs"):
        _per_thread.highs = new_highs()
    return _per_thread.highs


class LinearModel:
    """The set ``row_lower <= matrix @ x <= row_upper``, ``lower <= x <= upper``, ready to solve.

    The matrix is a finite dense or CSR array. Any of the four sides may hold infinities.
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
        self.matrix = matrix
        self.row_lower, self.row_upper = row_lower, row_upper
        self.lower, self.upper = lower, upper
        self.integer = integer
        self.scaled = scale_model(matrix, row_lower, row_upper, lower, upper, integer)

    def maximize(self, objective: Vector) -> Vector:
        """An optimal vertex, or ``InfeasibleError``, ``UnboundedError`` or ``SolverError``."""
        point, status = self._attempt(objective)
        if point is not None:
            return point
        # HiGHS has several names for unbounded, so ask two plain questions instead.
        feasible, feasibility = self._attempt(np.zeros_like(objective))
        if feasibility == _Status.kInfeasible:
            raise InfeasibleError("the constraints are infeasible: no point satisfies them all")
        ray = None if feasible is None else self._improving_ray(objective)
        if ray is not None:
            raise UnboundedError("the objective is unbounded", ray, -ray, feasible)
        point, status = self._attempt(objective, presolve=True)
        if point is None:
            raise SolverError(f"HiGHS found no optimum: its status is {status.name}", status.name)
        return point

    def _attempt(self, objective: Vector, presolve: bool = False) -> tuple[Vector | None, Any]:
        highs, scaled = _shared_highs(), self.scaled
        cost = objective * scaled.units
        largest = np.abs(cost).max()
        passed = highs.passModel(
            len(cost),
            len(scaled.row_lower),
            len(scaled.values),
            _ROWWISE,
            _MAXIMIZE,
            0.0,
            cost / largest * _LARGEST_COST if largest else cost,
            scaled.lower,
            scaled.upper,
            scaled.row_lower,
            scaled.row_upper,
            scaled.starts,
            scaled.columns,
            scaled.values,
            scaled.integrality,
        )
        check(passed, "loading the model")
        if presolve:
            highs.setOptionValue("presolve", "on")
        try:
            status = run_highs(highs)
        finally:
            if presolve:
                highs.setOptionValue("presolve", "off")
        if status != _Status.kOptimal:
            return None, status
        point = np.array(highs.getSolution().col_value) * scaled.units
        if self.integer is not None:
            point[self.integer] = np.round(point[self.integer])
        if passed == highspy.HighsStatus.kWarning:
            self._require_feasible(point)
        return point + 0.0, status  # adding 0.0 turns -0.0 into 0.0

    def _require_feasible(self, point: Vector) -> None:
        """HiGHS drops tiny coefficients with only a warning: check that they did not matter."""
        activity = self.matrix @ point
        allowed = 1e-7 * (abs(self.matrix) @ np.maximum(np.abs(point), self.scaled.units))
        if (np.maximum(self.row_lower - activity, activity - self.row_upper) > allowed).any():
            raise SolverError(
                "the coefficients of a constraint span too many orders of magnitude for HiGHS; "
                "change the units of the variables"
            )

    def _improving_ray(self, objective: Vector) -> Vector | None:
        """The best direction of recession in a box, if it improves the objective at all."""
        units = self.scaled.units
        recession = LinearModel(
            self.matrix,
            np.where(np.isfinite(self.row_lower), 0.0, -np.inf),
            np.where(np.isfinite(self.row_upper), 0.0, np.inf),
            np.where(np.isfinite(self.lower), 0.0, -units),
            np.where(np.isfinite(self.upper), 0.0, units),
        )
        ray, _ = recession._attempt(objective)
        if ray is None or objective @ ray <= 1e-14 * (np.abs(objective) @ np.abs(ray)):
            return None
        return ray
