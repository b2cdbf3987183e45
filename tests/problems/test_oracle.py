import numpy as np
import pytest

import revealedlp as rl
from revealedlp.geometry import PolyhedralCone
from revealedlp.inverse_opt import BayesPoint


@pytest.mark.parametrize("answer", [None, "left", [1.0], [np.nan, 0], [[1, 0]], {"x": 1}])
def test_an_unusable_answer_is_an_input_error(answer):
    with pytest.raises(rl.InputError, match="oracle's solve returned"):
        rl.Oracle(lambda weights: answer, 2, sense="max").solve([1, 1])


def test_actions_can_be_any_objects():
    dishes = {"soup": [1, 0], "cake": [0, 2]}
    kitchen = rl.Oracle(
        lambda weights: min(dishes, key=lambda dish: weights @ dishes[dish]),
        2,
        sense="min",
        features=dishes.get,
    )
    assert kitchen.cut("soup", "cake").tolist() == [-1, 2]
    assert kitchen.cuts("soup") is None
    assert BayesPoint(2).fit([kitchen], ["cake"]).predict(kitchen) == "cake"


def test_a_solver_may_reuse_its_buffer_and_change_its_argument():
    buffer = np.zeros(2)

    def solve(weights):
        buffer[:] = weights > 0
        weights[:] = 0
        return buffer

    oracle, weights = rl.Oracle(solve, 2, sense="max"), np.array([1.0, -1.0])
    first = oracle.solve(weights)
    oracle.solve(-weights)
    assert (first.tolist(), weights.tolist()) == ([1, 0], [1, -1])


def test_the_solver_sees_only_weights_inside_its_domain():
    rng = np.random.default_rng(0)

    def cobb_douglas(prices):
        def demand(weights):
            assert (weights > 0).all()
            return weights / weights.sum() / prices

        domain = PolyhedralCone.nonnegative(3)
        return rl.Oracle(demand, 3, sense="max", features=np.log, domain=domain)

    learner = BayesPoint(3)
    rl.run(learner, rl.Agent([0.2, 0.3, 0.5], map(cobb_douglas, rng.uniform(1, 2, (40, 3)))))
    assert learner.weights / learner.weights.sum() == pytest.approx([0.2, 0.3, 0.5], abs=1e-3)


def test_a_ray_from_the_solver_becomes_a_cut():
    def cheapest_nonnegative(costs):
        if costs.min() < 0:
            raise rl.UnboundedError("no minimum", ray=np.eye(2)[costs.argmin()], action=[0, 0])
        return [0, 0]

    with pytest.raises(rl.UnboundedError) as caught:
        rl.Oracle(cheapest_nonnegative, 2, sense="min").solve([1, -1])
    assert caught.value.cut.tolist() == [0, 1]


def test_unbounded_with_no_feasible_action_is_not_an_abstention():
    def solve(weights):
        raise rl.UnboundedError("no optimum")

    with pytest.raises(rl.UnboundedError, match="no optimum"):
        rl.inverse_opt.BayesPoint(2).predict(rl.Oracle(solve, 2, sense="max"))


def test_a_generator_is_not_an_action():
    lazy = rl.Oracle(lambda weights: (w > 0 for w in weights), 2, sense="max", features=list)
    with pytest.raises(rl.InputError, match="unusable action"):
        lazy.solve([1, 1])
