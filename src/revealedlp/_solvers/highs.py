"""Linear and integer programs through HiGHS.

One ``Highs`` object is reused per thread, and the whole model is passed on every solve, so the
answer to a tie never depends on what was solved before.
"""

import threading
from typing import Any

import highspy
import numpy as np

from revealedlp._arrays import Vector
from revealedlp._solvers.duality import dual_of, is_tall
from revealedlp._solvers.scaling import ScaledModel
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
_ROWWISE, _COLUMNWISE = int(highspy.MatrixFormat.kRowwise), int(highspy.MatrixFormat.kColwise)
_MAXIMIZE, _MINIMIZE = int(highspy.ObjSense.kMaximize), int(highspy.ObjSense.kMinimize)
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


def _run_with(highs: Any, option: str, value: str | int) -> Any:
    usual = highs.getOptionValue(option)[1]
    check(highs.setOptionValue(option, value), f"setting {option}")
    try:
        return run_highs(highs)
    finally:
        highs.setOptionValue(option, usual)


def _shared_highs() -> Any:
    if not hasattr(_per_thread, "highs"):
        _per_thread.highs = new_highs()
    return _per_thread.highs


def _load(highs: Any, cost: Vector, model: ScaledModel, layout: int, sense: int) -> None:
    passed = highs.passModel(
        len(cost),
        len(model.row_lower),
        len(model.values),
        layout,
        sense,
        0.0,
        cost,
        model.lower,
        model.upper,
        model.row_lower,
        model.row_upper,
        model.starts,
        model.columns,
        model.values,
        model.integrality,
    )
    check(passed, "loading the model")


def maximize_scaled(model: ScaledModel, objective: Vector) -> Vector:
    """An optimal vertex, in the user's units, or else the error that says why there is none."""
    cost = objective * model.units
    largest = np.abs(cost).max()
    cost = cost / largest * _LARGEST_COST if largest else cost
    point = _through_dual(model, cost) if is_tall(model) else None
    if point is None:
        point, _ = _attempt(model, cost)
    if point is not None:
        return point
    # HiGHS has several names for unbounded, so ask two plain questions instead.
    feasible, feasibility = _attempt(model, 0 * cost)
    if feasible is None and feasibility != _Status.kInfeasible:
        feasible, feasibility = _attempt(model, 0 * cost, presolve=True)
    if feasibility == _Status.kInfeasible:
        raise InfeasibleError("the constraints are infeasible: no point satisfies them all")
    ray = None if feasible is None else _attempt(_recession_box(model), cost)[0]
    if ray is not None and objective @ ray > 1e-14 * (np.abs(objective) @ np.abs(ray)):
        raise UnboundedError("the objective is unbounded", ray, -ray, feasible)
    point, status = _attempt(model, cost, presolve=True)
    if point is None:
        raise SolverError(f"HiGHS found no optimum: its status is {status.name}", status.name)
    return point


def _attempt(model: ScaledModel, cost: Vector, presolve: bool = False) -> tuple[Vector | None, Any]:
    highs = _shared_highs()
    _load(highs, cost, model, _ROWWISE, _MAXIMIZE)
    status = _run_with(highs, "presolve", "on") if presolve else run_highs(highs)
    if status != _Status.kOptimal:
        return None, status
    point = np.array(highs.getSolution().col_value)
    return np.where(model.integrality, np.rint(point), point) * model.units + 0.0, status  # no -0.0


def _through_dual(model: ScaledModel, cost: Vector) -> Vector | None:
    """An optimal vertex from the dual's multipliers, or None in any doubtful case."""
    highs = _shared_highs()
    _load(highs, *dual_of(model, cost), _COLUMNWISE, _MINIMIZE)
    if _run_with(highs, "simplex_scale_strategy", 0) != _Status.kOptimal:  # it is scaled already
        return None
    point = np.array(highs.getSolution().row_dual)
    for bound in (model.lower, model.upper):
        point = np.where(np.abs(point - bound) <= 1e-12, bound, point)
    # A slack in the dual's basis holds its variable at 0, which may be off every vertex.
    basis = highs.getBasicVariables()[1]
    at_bound = (point == model.lower) | (point == model.upper)
    return point * model.units + 0.0 if at_bound[-1 - basis[basis < 0]].all() else None


def _recession_box(model: ScaledModel) -> ScaledModel:
    """The directions in which the model's feasible set goes on for ever, cut off by a box."""
    return model._replace(
        row_lower=np.where(np.isfinite(model.row_lower), 0.0, -np.inf),
        row_upper=np.where(np.isfinite(model.row_upper), 0.0, np.inf),
        lower=np.where(np.isfinite(model.lower), 0.0, -1.0),
        upper=np.where(np.isfinite(model.upper), 0.0, 1.0),
        integrality=np.zeros_like(model.integrality),
    )
