import numpy as np
import pytest
from matplotlib import pyplot

import revealedlp as rl
from revealedlp import plot
from revealedlp.geometry import Polytope
from revealedlp.known_objective import (
    LearnCut,
    LearnEdge,
    LearnHull,
    dyadic_instance,
    gaussian_instance,
)


def finite(points):
    return points[np.isfinite(points).all(axis=1)]


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("instance", [gaussian_instance, lambda dim: dyadic_instance(dim, 3)])
def test_edges_are_drawn_on_the_right_side_of_the_polytope(dim, instance, drawn):
    agent = instance(dim)
    learner = LearnEdge(agent.objective)
    rl.run(learner, agent, 60)
    lines, shape = drawn(plot.polytope(agent, learner)), agent.polytope
    assert all(shape.contains(point, tol=1e-6) for point in finite(lines["feasible"]))
    middles = finite((lines["infeasible"][1:] + lines["infeasible"][:-1]) / 2)
    assert not any(shape.contains(point) for point in middles)
    np.testing.assert_allclose(lines["stored optima"], learner.points.astype(float))


@pytest.mark.parametrize("dim", [2, 3])
def test_guessed_facets_lie_on_the_cuts(dim, drawn):
    agent = gaussian_instance(dim, deep=True, seed=1)
    learner = LearnCut(agent.objective)
    rl.run(learner, agent, 40)
    for point in finite(drawn(plot.polytope(agent.program, learner))["guessed facets"]):
        assert max(cut.excess(point) for cut in learner.cuts) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("rounds", [0, 1, 2, 4])
def test_a_hull_of_few_points_is_drawn(dim, rounds, drawn):
    agent = gaussian_instance(dim)
    learner = LearnHull(agent.objective)
    rl.run(learner, agent, rounds)
    assert len(drawn(plot.polytope(agent, learner)).get("stored optima", [])) == len(learner.points)


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(rl.InputError, match="two and three"):
        plot.polytope(Polytope(np.eye(4)))
    with pytest.raises(rl.InputError, match="projection"):
        plot.polytope(Polytope(np.eye(3)), ax=pyplot.subplots()[1])
    with pytest.raises(rl.InputError, match="of dimension 2"):
        plot.polytope(Polytope(np.eye(2)), LearnHull([1, 1, 1]))
    with pytest.raises(rl.InputError, match="hidden must be"):
        plot.polytope([[0, 1]])
