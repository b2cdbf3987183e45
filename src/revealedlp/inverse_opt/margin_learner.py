"""What Incenter and MaxMargin share: finding the cuts that matter, and refitting to them."""

from typing import Any

import numpy as np

from revealedlp._arrays import Matrix, Seed, as_count
from revealedlp.errors import InputError
from revealedlp.geometry.cones import Cone, RevolutionCone
from revealedlp.geometry.knowledge_cones import PRIOR, revolution_of
from revealedlp.inverse_opt.margin_fit import Batch, MarginFit
from revealedlp.online.learner import for_each_observation
from revealedlp.online.objective import ObjectiveLearner, Observation
from revealedlp.problems.base import ActionSet
from revealedlp.problems.menu import Menu

_SHAKE = 1.5  # in margins: a probe this noisy often crosses a cut that is too near
_PROBES = 4
_SHAKEN_PASSES = 3
_MAX_PASSES = 50
_MAX_SOLVES = 30
_MAX_TANGENTS = 200


class MarginLearner(ObjectiveLearner):
    """Keeps cuts, and refits its weights whenever a new one falls short of its margin.

    A short list of cuts is kept whole. From a long list only those nearest the weights are kept.
    A set with no list gives its neighbours' cuts, and is solved under the weights and under shaken
    copies of them until it offers no cut that is too near. ``update`` does this for the new
    decision only, so no problem is kept. ``fit`` passes over all of them until none objects.
    """

    def __init__(
        self,
        dim: int,
        price: float,
        prior: Cone | None,
        prior_margin: bool,
        rescale: bool,
        seed: Seed,
    ) -> None:
        for name, flag in (("prior_margin", prior_margin), ("rescale", rescale)):
            if not isinstance(flag, bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {flag!r}")
        self._price, self.prior_margin, self.rescale = price, bool(prior_margin), bool(rescale)
        self.seed = as_count(seed, "seed", 0)
        super().__init__(dim, prior=prior)

    def reset(self) -> None:
        super().reset()
        self._require_square_matrices()
        self._margins = MarginFit(self.dim, self._price, self.rescale)
        self._scale = None
        if isinstance(self.prior, RevolutionCone):
            self._refit_to(*self._prior_batches(self.prior.axis[None]))
        elif self.prior is not None:
            self._refit_to(*self._prior_batches(self.prior.rows))

    def learn(self, observation: Observation) -> None:
        cuts = observation.problem.cuts(observation.action)
        if cuts is None:
            self._keep(observation.problem.nearby_cuts(observation.action), self.rounds)
            self._search(observation, self.rounds, np.random.default_rng([self.seed, self.rounds]))
        else:
            self._keep(cuts, self.rounds, whole=isinstance(observation.problem, Menu))

    def _fit(self, observations: list[tuple[ActionSet[Any], Any]]) -> None:
        def first_look(problem: ActionSet[Any], action: Any) -> tuple[Observation, Matrix | None]:
            observation = Observation(self, problem, action)
            cuts = problem.cuts(observation.action)
            is_short = cuts is not None and (isinstance(problem, Menu) or len(cuts) <= self._room)
            return observation, cuts if is_short else None

        seen = list(enumerate(for_each_observation(first_look, observations)))
        self._refit_to(*(Batch(cuts, source) for source, (_, cuts) in seen if cuts is not None))
        unsettled = [(source, observation) for source, (observation, cuts) in seen if cuts is None]
        rng = np.random.default_rng(self.seed)
        settled_under: dict[int, Any] = {}
        for number in range(_MAX_PASSES):
            before = self.weights
            for source, observation in unsettled:
                if settled_under.get(source) is not self.weights:
                    self._revisit(observation, source, number, rng)
                    settled_under[source] = self.weights
            if self.weights is before:
                break

    def _revisit(
        self, observation: Observation, source: int, number: int, rng: np.random.Generator
    ) -> None:
        problem, action = observation.problem, observation.action
        cuts = problem.cuts(action)
        if cuts is not None:
            while self._keep_violated(cuts, source):
                pass
            return
        if number == 0:
            self._keep(problem.nearby_cuts(action), source)
        self._search(observation, source, rng if number < _SHAKEN_PASSES else None)

    @property
    def _room(self) -> int:
        """The most cuts to keep from one list."""
        return 64 + 4 * self.dim

    def _keep(self, cuts: Matrix, source: int, whole: bool = True) -> None:
        """Keep a list of cuts, or the nearest of a long one, and refit if any is violated."""
        if len(cuts) > self._room and not whole:
            while self._keep_violated(cuts, source):
                pass
            cuts = cuts[np.argsort(-self._margins.violations(Batch(cuts, source)))[: self._room]]
        batch = Batch(cuts, source)
        if (self._margins.violations(batch) > 0).any():
            self._refit_to(batch)
        else:
            self._margins = self._margins.with_cuts(batch, satisfied=True)

    def _keep_violated(self, cuts: Matrix, source: int) -> bool:
        """Refit to the worst few of the cuts, and say whether any was violated."""
        violations = self._margins.violations(Batch(cuts, source))
        violated = np.flatnonzero(violations > 0)
        if len(violated):
            worst = violated[np.argsort(-violations[violated])[: self.dim + 8]]
            self._refit_to(Batch(cuts[worst], source))
        return len(violated) > 0

    def _search(
        self, observation: Observation, source: int, rng: np.random.Generator | None
    ) -> None:
        """Solve under shaken weights a few times, then under the weights until they hold."""
        for _ in range(0 if rng is None else _PROBES):
            assert rng is not None
            shaken = self.weights + rng.normal(0.0, _SHAKE, self.dim) / self._margins.scale
            inside = shaken if self.prior is None else self.prior.project(shaken)
            self._keep(self._as_rows(observation.probe(inside)), source)
        for _ in range(_MAX_SOLVES):
            if not self._keep_violated(self._as_rows(observation.probe(self.weights)), source):
                break

    def _as_rows(self, cuts: list[Any]) -> Matrix:
        rows = np.reshape(cuts, (-1, self.dim))
        return rows[rows.any(axis=1)]

    def _refit_to(self, *batches: Batch) -> None:
        margins = self._margins.with_cuts(*batches)
        rim = None if self.prior is None else revolution_of(self.prior)
        # A round prior has endless rows: add the tangent nearest the weights while it matters.
        for _ in range(_MAX_TANGENTS if rim else 0):
            assert rim is not None
            tangents = self._prior_batches(rim.tangent(margins.weights)[None])
            if all(margins.violations(batch).max() <= 1e-3 for batch in tangents):
                break
            margins = margins.with_cuts(*tangents)
        self._margins, self._scale = margins, margins.scale
        self.weights = (
            margins.weights if self.prior is None else self.prior.project(margins.weights)
        )

    def _prior_batches(self, rows: Matrix) -> list[Batch]:
        """A prior's rows always hold. They may have a margin too, which slack can buy off."""
        if not self.prior_margin:
            return [Batch(rows, PRIOR, margin=False)]
        unbreakable = [Batch(rows, PRIOR, margin=False)] if self._margins.is_soft else []
        return [Batch(rows, PRIOR), *unbreakable]
