import numpy as np
import pytest


@pytest.fixture
def assert_cuts_are_complete():
    """Weights satisfy an action's cuts exactly when solving under them finds nothing better."""

    def check(problem, weights, rng, action=None):
        action = problem.solve(weights) if action is None else action
        cuts = problem.cuts(action)
        assert (cuts @ weights >= -1e-9).all()
        assert (problem.nearby_cuts(action) @ weights >= -1e-9).all()
        for spread in np.geomspace(0.03, 3, 15):
            trial = rng.normal(weights, spread)
            is_optimal = trial @ problem.cut(action, problem.solve(trial)) >= -1e-9
            assert is_optimal == (cuts @ trial >= -1e-9).all()

    return check
