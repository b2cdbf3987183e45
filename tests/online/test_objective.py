import pickle

import numpy as np
import pytest

import revealedlp as rl
from revealedlp.geometry import PolyhedralCone, RevolutionCone
from revealedlp.online.guess import solve_guess


class Perceptron(rl.ObjectiveLearner):
    fails = False

    def learn(self, observation):
        self.weights = self.weights + sum(observation.violated)
        if self.fails:
            raise KeyboardInterrupt


MENU = rl.Menu(np.eye(2))


def test_a_failed_update_or_fit_changes_nothing():
    learner = Perceptron(2).fit([MENU], [1])
    with pytest.raises(rl.InputError, match="observation 1: action"):
        learner.fit([MENU, MENU], [0, 7])
    learner.fails = True
    with pytest.raises(KeyboardInterrupt):
        learner.update(MENU, 0)
    assert (learner.weights.tolist(), learner.rounds) == ([-1, 1], 1)


def test_update_reuses_the_prediction_and_the_learner_still_pickles():
    calls, learner = [], Perceptron(2)
    oracle = rl.Oracle(lambda weights: calls.append(0) or weights > 0, 2, sense="max")
    learner.predict(oracle)[:] = 9
    twin = pickle.loads(pickle.dumps(learner))
    learner.update(oracle, [0, 1])
    assert len(calls) == 1
    twin.update(oracle, [0, 1])
    assert twin.weights.tolist() == learner.weights.tolist() == [-1, 1]


def test_new_weights_give_a_new_prediction():
    learner = Perceptron(2)
    assert learner.predict(MENU) == 0
    learner.weights = np.array([0.0, 1.0])
    assert learner.predict(MENU) == 1


def test_the_wrong_kind_or_size_of_problem_is_named():
    with pytest.raises(rl.InputError, match="action set"):
        Perceptron(2).predict(np.eye(2))
    with pytest.raises(rl.InputError, match="2 features, but there are 3 weights"):
        Perceptron(3).update(MENU, 0)


def test_an_unbounded_guess_gives_a_feasible_action_and_valid_cuts():
    rng = np.random.default_rng(0)
    diet = rl.LinearProgram(-rng.random((3, 8)), -np.ones(3), sense="min", bounds=(0, None))
    for problem in (diet, rl.streams.city(5).route((0, 0), (4, 4))):
        weights = -rng.random(problem.dim)
        guess = solve_guess(problem, weights)
        problem.validate(guess.action)
        assert guess.repairs[0] @ weights < 0
        assert (np.array(guess.repairs) >= 0).all()


@pytest.mark.parametrize(
    "domain", [PolyhedralCone([[1, 1], [1, -1]]), RevolutionCone([1, 0], np.pi / 4)]
)
def test_a_guess_outside_the_domain_is_projected(domain):
    echo = rl.Oracle(lambda weights: weights, 2, sense="max", domain=domain)
    guess = solve_guess(echo, np.array([0.0, 2.0]))
    assert guess.action == pytest.approx([1, 1], abs=1e-3)
    assert domain.contains(guess.action, tol=0)
    assert guess.repairs[0] == pytest.approx([2**-0.5, -(2**-0.5)])
