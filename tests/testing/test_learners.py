import numpy as np
import pytest

import revealedlp as rl
from revealedlp.inverse_opt import GradientDescent
from revealedlp.testing import ConformanceError, check_learner


class Perceptron:
    def __init__(self, dim):
        self.w = np.zeros(dim)

    def predict(self, problem):
        return problem.solve(self.w)

    def update(self, problem, action):
        self.w = self.w + problem.cut(action, problem.solve(self.w))


class Repeater:
    """Predicts the last bundle, while that is affordable."""

    last = None

    def predict(self, budget):
        return self.last.copy() if self.can_repeat(budget) else None

    def can_repeat(self, budget):
        return self.last is not None and self.last.min() >= 0

    def update(self, budget, action):
        self.last = np.array(budget.validate(action))


def same_budget():
    return rl.Agent([1, 2, 3], [rl.Budget([1, 1, 1], 1.5)] * 6, noise=2.0)


def test_sound_learners_pass_in_every_form():
    check_learner(Perceptron)
    check_learner(lambda: Perceptron(5), dim=5)
    check_learner(Perceptron, lambda seed: rl.streams.budget(3, seed=seed))
    check_learner(Repeater, same_budget(), rounds=1)
    check_learner(Repeater(), same_budget)
    learner = Perceptron(3)
    check_learner(learner)
    assert not learner.w.any()


class NoUpdate:
    def predict(self, problem):
        return 0


class Infeasible(Perceptron):
    def predict(self, problem):
        return len(problem)


class NotANumber(Repeater):
    def update(self, problem, action):
        self.weights = np.full(3, np.nan)


class Unseeded(Perceptron):
    def __init__(self, dim):
        self.w = np.random.default_rng().normal(size=dim) * 100


class DrawsInPredict(Perceptron):
    def __init__(self, dim, seed):
        super().__init__(dim)
        self.rng = np.random.default_rng(seed)

    def predict(self, problem):
        return problem.solve(self.w + self.rng.normal(size=3))


class TrustsItsMemo(Perceptron):
    def predict(self, problem):
        self.guess = problem.solve(self.w)
        return self.guess

    def update(self, problem, action):
        self.w = self.w + problem.cut(action, self.guess)


class NeedsPredict(Perceptron):
    def predict(self, problem):
        self.ready = True
        return super().predict(problem)

    def update(self, problem, action):
        del self.ready
        super().update(problem, action)


class LearnsOnlyIfAsked(Perceptron):
    asked = False

    def predict(self, problem):
        self.asked = True
        return super().predict(problem)

    def update(self, problem, action):
        if self.asked:
            super().update(problem, action)


class HalfUpdates(Perceptron):
    def update(self, problem, action):
        self.w = self.w - problem.features(problem.solve(self.w))
        self.w = self.w + problem.features(action)


class Forgets(Perceptron):
    def __getstate__(self):
        return {"w": 0 * self.w}


class CopiesNothing(Perceptron):
    def __deepcopy__(self, memo):
        return self


class FitsInSilence(Perceptron):
    def fit(self, problems, actions):
        pass


class FitsOnTop(Perceptron):
    def fit(self, problems, actions):
        for problem, action in zip(problems, actions, strict=True):
            self.update(problem, action)
        return self

    weights = property(lambda self: self.w)


class HalfFits(FitsOnTop):
    def fit(self, problems, actions):
        self.w = 0 * self.w
        return super().fit(problems, actions)


class KeepsTheAction(Repeater):
    def update(self, budget, action):
        self.last = action


class ChangesTheAction(Repeater):
    def update(self, budget, action):
        action *= 0


class ReturnsItsState(Perceptron):
    def __init__(self):
        self.bundle = np.zeros(3)

    def predict(self, budget):
        return self.bundle

    def update(self, budget, action):
        pass


SHARED = Perceptron(3)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (NoUpdate, "no method update"),
        (lambda: 1 / 0, "factory raised ZeroDivisionError"),
        (lambda: SHARED, "one learner twice"),
        (Perceptron(4), "predict in round 1 raised.*pass dim"),
        (Infeasible, "prediction in round 1 is not an action"),
        (NotANumber, "weights after round 1"),
        (Unseeded, "made alike answered differently"),
        (DrawsInPredict, "predict twice"),
        (TrustsItsMemo, "another problem"),
        (NeedsPredict, "without a predict before it"),
        (LearnsOnlyIfAsked, "skipping predict"),
        (HalfUpdates, "already changed the learner"),
        (Forgets, "the copy answers differently"),
        (CopiesNothing, "changed the original"),
        (FitsInSilence, "return the learner"),
        (FitsOnTop, "saw before"),
        (HalfFits, "fit refused a bad action"),
    ],
)
def test_a_broken_learner_is_caught_and_the_cause_named(learner, cause):
    with pytest.raises(ConformanceError, match=cause) as caught:
        check_learner(learner)
    assert isinstance(caught.value, AssertionError)
    assert isinstance(caught.value, rl.RevealedLPError)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (KeepsTheAction, "by reference"),
        (ChangesTheAction, "changed the action"),
        (ReturnsItsState, "return a copy"),
    ],
)
def test_shared_arrays_are_caught(learner, cause):
    with pytest.raises(ConformanceError, match=cause):
        check_learner(learner, same_budget)


def test_a_learner_that_does_not_pickle_is_caught_unless_excused():
    class Local(Perceptron):
        pass

    check_learner(Local)
    learner = GradientDescent(3)
    learner.schedule = lambda step: step
    with pytest.raises(ConformanceError, match="pickle in mid-run raised"):
        check_learner(learner)
    check_learner(learner, pickles=False)


def test_bad_arguments_are_input_errors():
    with pytest.raises(rl.InputError, match="spent"):
        check_learner(Perceptron, rl.Agent([1, 2, 3], []))
    with pytest.raises(rl.InputError, match="no argument but dim and seed"):
        check_learner(lambda rate: None)
