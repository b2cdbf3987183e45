import itertools
from fractions import Fraction

import numpy as np
import pytest

import revealedlp as rl
from revealedlp.known_objective import HullVote, LearnCut, LearnEdge, LearnHull, PrecisionAdversary


def assert_consistent(adversary, log, exact_optima):
    vertices = adversary.polytope.vertices
    assert len(vertices) == adversary.dim + 1
    assert all(abs(x) <= 1 and Fraction(x) * 2**adversary.bits % 1 == 0 for x in vertices.flat)
    for problem, action in log:
        assert exact_optima(vertices, adversary.objective, problem) == [tuple(action)]


@pytest.mark.parametrize(("bits", "dim"), [(1, 3), (5, 3), (3, 5)])
def test_every_sequence_of_guesses_is_wrong_and_has_a_polytope(bits, dim, exact_optima):
    for guesses in itertools.product([0, 1], repeat=bits):
        adversary, log = PrecisionAdversary(bits, dim), []
        for side in guesses:
            problem = adversary.pose()
            guess = np.zeros(dim)
            guess[:3] = side, side * problem.offset, problem.offset
            outcome = adversary.reveal(guess)
            assert outcome.mistake
            assert np.abs(outcome.action - guess).max() == 1
            log.append((problem, outcome.action))
        assert adversary.pose() is None
        assert_consistent(adversary, log, exact_optima)


@pytest.mark.parametrize("kind", [LearnEdge, LearnHull, HullVote, LearnCut])
@pytest.mark.parametrize(("bits", "dim"), [(12, 4), (52, 3), (64, 3)])
def test_it_forces_a_mistake_for_each_bit(kind, bits, dim, exact_optima):
    adversary = PrecisionAdversary(bits, dim)
    rounds = list(rl.play(kind(adversary.objective), adversary))
    assert len(rounds) == bits
    assert all(r.prediction is None or np.abs(r.prediction - r.action).max() >= 0.5 for r in rounds)
    assert_consistent(adversary, [(r.problem, r.action) for r in rounds], exact_optima)
    assert len(adversary.polytope.edges) == dim * (dim + 1) // 2


def test_bad_sizes_are_refused():
    with pytest.raises(rl.InputError, match="dim"):
        PrecisionAdversary(4, dim=2)
    with pytest.raises(rl.InputError, match="bits"):
        PrecisionAdversary(0)
    for sizes in ((10**9, 3), (4, 10**9)):
        with pytest.raises(rl.TooLargeError):
            PrecisionAdversary(*sizes)
