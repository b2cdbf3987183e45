import numpy as np
import pytest

import revealedlp as rl
from revealedlp.geometry import HalfSpace
from revealedlp.testing import ConformanceError, check_environment


class Tallest:
    """Eight menus of heights, from which the agent takes the largest."""

    def __init__(self, seed=0):
        self.rng, self.left = np.random.default_rng(seed), 8

    def pose(self):
        self.menu = rl.Menu(self.rng.random((3, 1))) if self.left else None
        return self.menu

    def reveal(self, prediction):
        self.left -= 1
        action = self.menu.solve([1])
        return rl.Outcome(action, prediction != action)


class Ceiling:
    """The agent goes as high as each half-space lets it."""

    height = 0

    def pose(self):
        return HalfSpace([1], 2**self.height)

    def reveal(self, prediction):
        action, self.height = self.act(), self.height + 1
        return rl.Outcome(action, prediction is None or bool(prediction[0] != action[0]))

    def act(self):
        return np.array([2.0**self.height])


def altered(change, base=Tallest):
    class Altered(base):
        def reveal(self, prediction):
            return change(super().reveal(prediction), prediction)

    return Altered


class Restarts(Tallest):
    def pose(self):
        problem = super().pose()
        self.left = self.left or 8
        return problem


class RunsOffTheEnd(Tallest):
    def pose(self):
        return super().pose() or [][0]


class ReusesItsArray(Ceiling):
    def __init__(self):
        self.buffer = np.zeros(1)

    def act(self):
        self.buffer[0] = 2.0**self.height
        return self.buffer


def overwrite(outcome, prediction):
    if prediction is not None:
        prediction[0] = -1
    return outcome


SHARED = Tallest()


def test_sound_environments_pass_in_every_form():
    check_environment(Tallest)
    check_environment(Ceiling)
    check_environment(rl.streams.menus(3))
    environment = Tallest()
    check_environment(environment)
    assert environment.left == 8


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        (object(), "no method pose"),
        (lambda: SHARED, "one environment twice"),
        (rl.Replay([], []), "no rounds"),
        (lambda: Tallest(None), "made alike behaved differently"),
        (Restarts, "None, and then a problem"),
        (RunsOffTheEnd, "IndexError.*must return None"),
        (ReusesItsArray, "changed after it was handed out"),
        (altered(overwrite, Ceiling), "changed the prediction"),
        (altered(lambda outcome, row: row + 0), r"reveal\(None\) in round 1 raised"),
        (altered(lambda outcome, _: tuple(outcome)), "must return an Outcome"),
        (altered(lambda outcome, _: outcome._replace(action=None)), "action in round 1 is None"),
        (altered(lambda outcome, _: outcome._replace(action=3)), "not an action of Menu"),
        (altered(lambda outcome, _: outcome._replace(mistake=0.5)), "must be a bool"),
        (altered(lambda outcome, _: outcome._replace(mistake=False)), "abstention"),
        (altered(lambda outcome, _: outcome._replace(mistake=True)), "mistake is True"),
        (altered(lambda outcome, _: outcome._replace(mistake=True), Ceiling), "mistake is True"),
        (altered(lambda outcome, p: outcome._replace(mistake=p is None)), "mistake is False"),
        (altered(lambda out, p: out._replace(mistake=p is None), Ceiling), "mistake is False"),
        (altered(lambda outcome, _: outcome._replace(regret=-1.0)), "regret"),
        (altered(lambda outcome, _: outcome._replace(regret=np.nan)), "regret"),
    ],
)
def test_a_broken_environment_is_caught_and_the_cause_named(environment, cause):
    with pytest.raises(ConformanceError, match=cause):
        check_environment(environment)
