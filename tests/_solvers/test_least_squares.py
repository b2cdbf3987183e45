import cvxpy as cp
import numpy as np
import pytest

from revealedlp._solvers import least_squares
from revealedlp._solvers.least_squares import least_norm, nonnegative_least_squares


def test_a_matrix_with_no_columns():
    assert nonnegative_least_squares(np.empty((3, 0)), np.ones(3)).shape == (0,)


def test_a_wrong_answer_from_nnls_is_noticed(monkeypatch):
    monkeypatch.setattr(least_squares, "nnls", lambda *args, **kwargs: (np.array([5.0, 5.0]), 0.0))
    assert nonnegative_least_squares(np.eye(2), np.array([1.0, -1.0])) == pytest.approx([1, 0])


def test_least_norm_agrees_with_a_conic_solver():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(25):
        rows, floors, x = rng.normal(size=(8, 3)), rng.normal(size=8), cp.Variable(3)
        model = cp.Problem(cp.Minimize(cp.sum_squares(x)), [rows @ x >= floors])
        model.solve(solver=cp.CLARABEL)
        verdicts.add(model.status)
        expected = None if x.value is None else pytest.approx(x.value, abs=1e-4)
        assert least_norm(rows, floors) == expected
    assert verdicts == {"optimal", "infeasible"}
