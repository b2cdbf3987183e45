import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import revealedlp as rl
from revealedlp.known_constraints import LearnEllipsoid, group_instance


@given(st.integers(1, 8), st.integers(1, 5), st.integers(1, 20), st.integers(0, 99))
def test_vertices_and_objectives_are_on_the_grid_and_optima_are_unique(dim, n, bits, seed):
    agent = group_instance(dim, n_members=n, bits=bits, n_points=8, seed=seed)
    assert 0 < np.linalg.norm(agent.weights) <= 1
    assert not (agent.weights * 2**bits % 1).any()
    for played in rl.play(LearnEllipsoid(dim, n_members=n), agent, 5):
        points = played.problem.action_set.rows
        assert np.abs(points).max() <= 1
        assert not (points * 2**bits % 1).any()
        assert played.problem.present.any()
        assert (played.problem.cuts(played.action) @ agent.weights >= 4.0**-bits).all()


def test_the_seed_fixes_the_instance():
    first, again, other = (group_instance(3, seed=s).pose().action_set.rows for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_a_grid_on_which_every_round_ties_is_an_error_and_not_a_hang():
    with pytest.raises(rl.InputError, match="tied"):
        group_instance(40, bits=1, n_points=200).pose()


@pytest.mark.parametrize(
    "options", [{"bits": 0}, {"bits": 21}, {"n_members": 0}, {"n_points": 1.5}, {"seed": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(rl.InputError, match=next(iter(options))):
        group_instance(2, **options)
