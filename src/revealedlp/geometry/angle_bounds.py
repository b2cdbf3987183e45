"""Bounds on the uncertainty angle of a pointed cone that has too many rays to list."""

import math

import numpy as np
from scipy.linalg import null_space

from revealedlp._arrays import Matrix, Vector, unit_rows
from revealedlp._solvers.highs import LinearModel
from revealedlp._solvers.semidefinite import least_square_on_cone
from revealedlp.errors import SolverError
from revealedlp.geometry.caps import Cap, smallest_cap
from revealedlp.geometry.cones import angles_from
from revealedlp.geometry.enumeration import facets, most_rays
from revealedlp.geometry.rays import SolidCone, equidistant, hull_weights

_SEMIDEFINITE_ENTRIES = 1500  # facets times dimension: the program grows as the square of this
_SEMIDEFINITE_FACETS = 64


def bounded_cap(cone: SolidCone) -> tuple[Cap, Matrix]:
    """A cap that is proved to hold the cone's rays, and the rays that were found on the way."""
    rays = search_rays(cone, rounds=6, starts=6, seeded=True)
    center = smallest_cap(rays).center
    try:
        upper, corners = _box_bound(cone, center, rays)
    except SolverError:  # some ray is a right angle or more from this centre
        center = safe_center(cone)
        upper, corners = _box_bound(cone, center, rays)
    rays = np.vstack([rays, corners])
    inner = smallest_cap(rays)
    upper = min(upper, _semidefinite_bound(cone, center))
    return Cap(center, upper, min(inner.lower, upper), inner.support), rays


def safe_center(cone: SolidCone) -> Vector:
    """The incenter, which is in the cone and less than a right angle from each of its rays."""
    frame, rows = _orthonormal(cone)
    center: Vector = unit_rows(equidistant(rows[hull_weights(rows) > 0])[None] @ frame)[0]
    return center


def search_rays(cone: SolidCone, *, rounds: int, starts: int, seeded: bool) -> Matrix:
    """Extreme rays that lie far apart, found by climbing away from their own circumcenter."""
    section = _section(cone, cone.rows.sum(axis=0))
    rng = np.random.default_rng(0)

    def ray_towards(direction: Vector) -> Vector:
        ray: Vector = unit_rows(section.maximize(cone.basis @ direction)[None] @ cone.basis)[0]
        return ray

    center = unit_rows(cone.inside[None] @ cone.basis)[0]
    seeds = _across(cone, center) if seeded else rng.normal(size=(2, len(center)))
    seeds -= np.outer(seeds @ center, center)
    rays = [ray_towards(direction) for direction in (*seeds, *-seeds)]
    for _ in range(rounds):
        center = smallest_cap(np.array(rays)).center
        for start in rng.normal(size=(starts, len(center))):
            ray = ray_towards(start - (start @ center) * center)
            for _ in range(8):
                farther = ray_towards((center @ ray) * ray - center)
                before, after = angles_from(center, np.array([ray, farther]))
                if after <= before * (1 + 1e-4):
                    break
                ray = farther
            rays.append(ray)
    return np.array(rays)


def _box_bound(cone: SolidCone, center: Vector, rays: Matrix) -> tuple[float, Matrix]:
    """Bound the angle from ``center`` by a box around the section ``center @ x = 1``."""
    section, across = _section(cone, cone.basis @ center), _across(cone, center)
    spread = rays @ across.T
    across = np.linalg.eigh(spread.T @ spread)[1].T @ across  # a box along the cone's own axes

    def farthest(direction: Vector) -> Vector:
        point: Vector = section.maximize(cone.basis @ direction) @ cone.basis
        return point / (point @ center)

    tops, bottoms = (np.array([farthest(axis) for axis in axes]) for axes in (across, -across))
    high, low = (tops * across).sum(axis=1), (bottoms * across).sum(axis=1)
    # Between low and high, z^2 <= (low + high) z - low high, and one more LP bounds the sum.
    slope = (low + high) @ across
    tangent = math.sqrt(max(slope @ farthest(slope) - low @ high, 0.0))
    return math.atan(tangent * (1 + 1e-7)), unit_rows(np.vstack([tops, bottoms]))


def _semidefinite_bound(cone: SolidCone, center: Vector) -> float:
    rank = len(cone.basis)
    allowed = min(_SEMIDEFINITE_FACETS, _SEMIDEFINITE_ENTRIES // rank)
    if allowed < rank:
        return math.pi / 2
    kept = facets(cone.rows, cone.inside, most_rays(allowed, rank))
    if len(kept) > allowed:
        return math.pi / 2
    frame, rows = _orthonormal(cone)
    return math.acos(math.sqrt(least_square_on_cone(rows[kept], frame @ center)))


def _section(cone: SolidCone, normal: Vector) -> LinearModel:
    """The points of the cone, in its own coordinates, at height 1 along ``normal``."""
    count, rank = cone.rows.shape
    matrix = np.vstack([cone.rows, normal / np.linalg.norm(normal)])
    floors, ceilings = np.append(np.zeros(count), 1.0), np.append(np.full(count, np.inf), 1.0)
    return LinearModel(matrix, floors, ceilings, np.full(rank, -np.inf), np.full(rank, np.inf))


def _orthonormal(cone: SolidCone) -> tuple[Matrix, Matrix]:
    """Orthonormal rows that span the cone's rays, and its unit rows in those coordinates."""
    frame, triangle = np.linalg.qr(cone.basis.T)
    return frame.T, unit_rows(cone.rows @ np.linalg.inv(triangle))


def _across(cone: SolidCone, center: Vector) -> Matrix:
    """An orthonormal basis of the directions in the cone's span that are orthogonal to center."""
    frame, _ = _orthonormal(cone)
    across: Matrix = null_space((frame @ center)[None]).T @ frame
    return across
