import math

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.path import Path

import revealedlp as rl
from revealedlp import plot
from revealedlp.geometry import EllipsoidalCone, PolyhedralCone, RevolutionCone
from revealedlp.inverse_opt import knowledge_cone

ROUND = RevolutionCone([1, 1, 1], 0.7)
CONES = {
    "orthant": PolyhedralCone.nonnegative(3),
    "obtuse": PolyhedralCone([[0, 0, 1], [1, 0.2, 1], [-1, 0.2, 1], [0, -1, 0.1]]),
    "wedge": PolyhedralCone([[1, 0, 0], [0.3, 1, 0]]),
    "half-space": PolyhedralCone([[1, 2, 3]]),
    "everything": PolyhedralCone(np.empty((0, 3))),
    "round": ROUND,
    "cut round": knowledge_cone([rl.Menu(np.eye(3)[:2])], [0], prior=ROUND),
    "quadrant": PolyhedralCone.nonnegative(2),
    "half-plane": PolyhedralCone([[1, 2]]),
}


@pytest.mark.parametrize("name", CONES)
def test_a_direction_is_drawn_inside_just_when_the_cone_holds_it(name):
    cone, ax = CONES[name], pyplot.subplots()[1]
    for direction in np.random.default_rng(0).normal(0.4, 1, size=(12, cone.dim)):
        plot.cone(cone, truth=direction, ax=ax)
        star = [line for line in ax.lines if line.get_label() == "true weights"][-1].get_xydata()[0]
        region = Path(ax.collections[-1].get_paths()[0].vertices)
        assert region.contains_point(0.999 * star) == cone.contains(direction)


def test_the_map_keeps_angles_from_the_circumcenter(drawn):
    lines = drawn(plot.cone(CONES["orthant"], EllipsoidalCone.around([1, 1, 1], math.pi / 3)))
    widest = np.linalg.norm(lines["knowledge cone"], axis=1).max()
    assert widest == pytest.approx(math.degrees(math.acos(3**-0.5)))
    np.testing.assert_allclose(np.linalg.norm(lines["ellipsoidal cone"], axis=1), 60, rtol=1e-3)
    assert "uncertainty angle, 54.7°" in lines


def test_solid_axes_draw_the_cone_in_space(drawn):
    ax = pyplot.figure().add_subplot(projection="3d")
    assert plot.cone(CONES["orthant"], ax=ax) is ax
    np.testing.assert_allclose(drawn(ax)["circumcenter"], [[3**-0.5] * 3])


def test_a_single_ray_is_a_point(drawn):
    ray = PolyhedralCone([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1]])
    np.testing.assert_allclose(drawn(plot.cone(ray))["knowledge cone"], 0, atol=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [
        (PolyhedralCone.nonnegative(4),),
        (np.eye(3),),
        (ROUND, ROUND),
        (PolyhedralCone([[1, 0, 0], [-1, 0, 0]]),),
    ],
)
def test_what_cannot_be_drawn_is_refused(arguments):
    with pytest.raises(rl.InputError):
        plot.cone(*arguments)
