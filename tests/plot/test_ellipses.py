import numpy as np
import pytest

import revealedlp as rl
from revealedlp import plot
from revealedlp.geometry import Ellipsoid
from revealedlp.known_constraints import LearnEllipsoid


@pytest.mark.parametrize("dim", [2, 3])
def test_the_latest_outline_is_on_the_latest_ellipsoid(dim, drawn):
    agent, learner = rl.streams.menus(dim), LearnEllipsoid(dim)
    sequence = [learner.ellipsoid for _ in rl.play(learner, agent, 100)]
    ax = plot.ellipsoids(sequence, truth=agent.weights)
    lines, last = drawn(ax), learner.ellipsoid
    outline = lines[ax.lines[-3].get_label()]
    radii = np.linalg.norm((outline - last.center) @ np.linalg.inv(last.factor).T, axis=1)
    np.testing.assert_allclose(radii[~np.isnan(radii)], 1)
    assert len(lines["guesses"]) == len({tuple(shape.center) for shape in sequence})
    np.testing.assert_array_equal(lines["true weights"], [agent.weights])


def test_one_flat_ellipsoid_is_a_segment(drawn):
    outline = drawn(plot.ellipsoids(Ellipsoid([0, 1], [[2], [0]])))["latest ellipsoid"]
    np.testing.assert_allclose([outline.min(axis=0), outline.max(axis=0)], [[-2, 1], [2, 1]])


@pytest.mark.parametrize("sequence", [[], [None], LearnEllipsoid(2), [Ellipsoid.ball(4)]])
def test_bad_sequences_are_input_errors(sequence):
    with pytest.raises(rl.InputError):
        plot.ellipsoids(sequence)
