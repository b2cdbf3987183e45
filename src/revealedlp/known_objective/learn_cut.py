"""LearnCut: guess the polytope's facets from the points that duality proves infeasible."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from revealedlp._arrays import Matrix, Vector
from revealedlp.geometry.half_spaces import HalfSpace
from revealedlp.known_objective.certificates import Certificates
from revealedlp.known_objective.cut_search import CutSearch
from revealedlp.known_objective.learn_hull import LearnHull


class _Guess(NamedTuple):
    point: Vector | None
    hull_point: Vector | None
    cuts: Matrix


class LearnCut(LearnHull):
    """Predict the optimum over guessed facets."""

    def reset(self) -> None:
        """Forget everything learnt."""
        super().reset()
        self.mistakes = 0
        self.hull_mistakes = 0
        self._certificates = Certificates.start(self._gains)
        self._search: CutSearch | None = None
        self._cuts: Matrix = np.empty((0, self.dim + 1))

    @property
    def cuts(self) -> list[HalfSpace]:
        """The guessed facets. Every stored point satisfies them, but they may be wrong."""
        return [HalfSpace(cut[:-1], cut[-1]) for cut in self._cuts]

    def predict(self, problem: HalfSpace) -> Vector | None:
        """The predicted optimum, or None if neither the cuts nor the hull offer one."""
        point = self._followed(self._recall(self._posed(problem), self._guess))
        return None if point is None else point.copy()

    def _guess(self, problem: HalfSpace) -> _Guess:
        hull_point = self._best_in_hull(problem)
        if self._search is None:
            return _Guess(hull_point, hull_point, self._cuts)
        if hull_point is not None and self._certificates.proves_best(hull_point):
            return _Guess(hull_point, hull_point, self._cuts)
        point, cuts = self._search.run(problem, self._cuts)
        return _Guess(hull_point if point is None else point, hull_point, cuts)

    def _followed(self, guess: _Guess) -> Vector | None:
        return guess.point if self.mistakes < 2 * self.hull_mistakes else guess.hull_point

    def _update(self, problem: HalfSpace, action: ArrayLike) -> None:
        guess = self._recall(self._posed(problem), self._guess)
        point = self._observe(problem, action)
        precision = self._precision
        self.mistakes += not precision.same(self._followed(guess), point)
        hull_is_right = precision.same(guess.hull_point, point)
        self.hull_mistakes += not hull_is_right
        normals, offsets = guess.cuts[:, :-1], guess.cuts[:, -1]
        self._cuts = guess.cuts[normals @ point - offsets <= 2 * np.abs(normals) @ precision.noise]
        if not (hull_is_right and precision.same(guess.point, point)):
            self._record(problem, point)
            is_slack = precision.is_slack(problem, point)
            self._certificates = self._certificates.after(
                problem, point, precision.noise / 2, is_slack
            )
            self._search = CutSearch(self._certificates, precision.noise)

    def mistake_bound(self, n_edges: int, rounds: int) -> float:
        """The most mistakes to expect on i.i.d. constraints: twice LearnHull's bound."""
        return float(min(2 * super().mistake_bound(n_edges, rounds), rounds))

    def __repr__(self) -> str:
        sizes = f"points={len(self._values)}, cuts={len(self._cuts)}"
        return f"LearnCut(dim={self.dim}, rounds={self.rounds}, {sizes})"
