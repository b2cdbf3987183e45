"""LearnCut's inner loop: optimise over the cuts, and add one while the optimum is refuted."""

import numpy as np

from revealedlp._arrays import Matrix, Vector
from revealedlp._solvers.warm import WarmModel
from revealedlp.geometry.half_spaces import HalfSpace
from revealedlp.geometry.hulls import AffineHull
from revealedlp.known_objective.certificates import Certificates

_REACH = 100.0  # how far beyond the observed points to look, in multiples of their spread
_PULL = 100.0  # the weight of the refuting point against all the others together
_CUTS_PER_DIMENSION = 4


class CutSearch:
    def __init__(self, certificates: Certificates, noise: Vector) -> None:
        self.certificates, self.noise = certificates, noise
        self.flat = AffineHull(certificates.points, tol=noise)
        self.local = self.flat.to_local(certificates.points)
        self.walls = _walls(certificates.points, noise)

    def run(self, problem: HalfSpace, cuts: Matrix) -> tuple[Vector | None, Matrix]:
        flat = self.flat
        costs = flat.basis @ self.certificates.objective
        if not costs.any():
            return None, cuts
        today = np.append(problem.scaled_normal, problem.scaled_offset)
        rows, sides = self._in_flat(np.vstack([today, self.walls, cuts]))
        outer = WarmModel("outer", costs / np.abs(costs).max(), rows, sides, _REACH)
        separator = None
        for _ in range(_CUTS_PER_DIMENSION * flat.rank + 1):
            local = outer.solve()
            if local is None:
                break
            point = flat.to_global(local)
            violations = self.certificates.violations(point, self.noise)
            if violations.max() <= 0:
                return point, cuts
            distances = np.linalg.norm(self.local - local, axis=1)
            witness = (violations / np.maximum(distances, 1e-100)).argmax()
            costs = np.append(self.local[witness] * _PULL, -1 - _PULL)
            if separator is None:
                rows = np.column_stack(
                    [np.vstack([-local, self.local]), -np.ones(len(self.local) + 1)]
                )
                rows[0, -1] = 1
                separator = WarmModel("separator", costs, rows, -np.eye(1, len(rows))[0], np.inf)
            else:
                separator.set_costs(costs)
                separator.set_row(0, np.append(-local, 1))
            cut = separator.solve()
            if cut is None:
                break
            cut = cut / np.abs(cut[:-1]).max()
            outer.add_row(cut[:-1], cut[-1])
            normal = flat.projector @ cut[:-1]
            cuts = np.vstack(
                [cuts, np.append(normal, cut[-1] + normal @ flat.center) / np.abs(normal).max()]
            )
        return None, cuts

    def _in_flat(self, cuts: Matrix) -> tuple[Matrix, Vector]:
        normals, offsets = cuts[:, :-1], cuts[:, -1]
        rows, sides = normals @ self.flat.basis.T, offsets - normals @ self.flat.center
        sizes = np.abs(rows).max(axis=1)
        errors = np.abs(normals) @ self.noise
        keep = (sizes > 4 * errors) | (sides < -4 * errors)
        sizes = np.maximum(sizes, errors)[keep]
        return rows[keep] / sizes[:, None], np.clip(sides[keep] / sizes, -1e9, 1e9)


def _walls(points: Matrix, noise: Vector) -> Matrix:
    """Bounds on single coordinates: an extreme value that two points share is no accident."""
    walls = []
    for sign in (1.0, -1.0):
        extremes = (sign * points).max(axis=0)
        shared = np.flatnonzero((sign * points >= extremes - noise).sum(axis=0) >= 2)
        rows = np.zeros((len(shared), points.shape[1] + 1))
        rows[np.arange(len(shared)), shared], rows[:, -1] = sign, extremes[shared]
        walls.append(rows)
    return np.vstack(walls)
