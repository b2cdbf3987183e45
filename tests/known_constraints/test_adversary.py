import itertools

import numpy as np
import pytest

import revealedlp as rl
from revealedlp.known_constraints import GridAdversary, LearnEllipsoid


@pytest.mark.parametrize("central", [True, False])
@pytest.mark.parametrize(("dim", "bits"), [(1, 3), (2, 4), (3, 3), (4, 2)])
def test_it_forces_mistakes_until_the_grid_is_learnt_within_the_bound(dim, bits, central):
    moves = np.array(list(itertools.product(np.arange(-2, 2.01, 2.0**-bits), repeat=dim)))
    for seed in range(3):
        learner = LearnEllipsoid(dim, published=central)
        adversary = GridAdversary(learner, bits=bits, seed=seed)
        for played in rl.play(learner, adversary):
            assert played.mistake
            assert played.regret >= 4.0**-bits
            assert learner.ellipsoid.contains(adversary.weights)
        assert dim <= learner.rounds <= learner.mistake_bound(bits)
        assert (moves[moves @ adversary.weights > 0] @ learner.weights > -1e-15).all()


def test_what_it_cannot_play_is_refused():
    with pytest.raises(rl.TooLargeError):
        GridAdversary(LearnEllipsoid(2000), bits=20)
    with pytest.raises(rl.InputError, match="one member"):
        GridAdversary(LearnEllipsoid(2, n_members=2), bits=2)
