"""Fit a batch of decisions. Their order carries no meaning, so there is no drift."""

from typing import Any, NamedTuple

import numpy as np

from revealedlp._arrays import Matrix, Vector
from revealedlp.inverse_opt.bayes_point import log
from revealedlp.inverse_opt.bayes_point.consistency import looks_exact
from revealedlp.inverse_opt.bayes_point.evidence import (
    Decisions,
    Evidence,
    cuts_against,
    distinct,
    plausible_weights,
)
from revealedlp.inverse_opt.bayes_point.exact import ExactPosterior, most_cuts
from revealedlp.inverse_opt.bayes_point.noisy import NoisyPosterior
from revealedlp.inverse_opt.bayes_point.scale import FeatureSizes
from revealedlp.online.guess import solve_guess
from revealedlp.problems.base import ActionSet
from revealedlp.problems.menu import Menu, stacked_cuts

_DRAWS_BY_PASS = (0, 2, 2, 2, 0, 0)
_EXTRA_EXACT_PASSES = 24


class BatchFit(NamedTuple):
    posterior: ExactPosterior | NoisyPosterior
    decisions: Decisions
    sizes: FeatureSizes


def fit_batch(
    problems: list[ActionSet[Any]], actions: list[Any], sure: Matrix, rng: np.random.Generator
) -> BatchFit:
    """Fit the cuts that can be listed. For the other decisions, solve, add cuts and fit again."""
    dim = sure.shape[1]
    menus = [problem for problem in problems if type(problem) is Menu]
    if menus and len(menus) == len(problems):
        cuts, counts = stacked_cuts(menus, actions)
        decisions = Decisions(
            cuts, counts[counts > 0], np.ones(np.count_nonzero(counts), dtype=bool)
        )
        return _fit(decisions, FeatureSizes.start(dim).after(cuts), sure, exact=True)

    evidence, unlisted = [], []
    for position, (problem, action) in enumerate(zip(problems, actions, strict=True)):
        on_menu, listed = isinstance(problem, Menu), problem._listed(action)
        if listed is None or (len(listed) > 8 * most_cuts(dim) and not on_menu):
            unlisted.append(position)
            listed = problem.nearby_cuts(action)
        evidence.append(Evidence(listed, on_menu))
    decisions = Decisions.stack(evidence, dim)
    sizes = FeatureSizes.start(dim).after(decisions.cuts)
    fit = _fit(decisions, sizes, sure, exact=True)

    for number, draws in enumerate(_DRAWS_BY_PASS + (0,) * _EXTRA_EXACT_PASSES):
        posterior, found = fit.posterior, False
        exact = isinstance(posterior, ExactPosterior)
        if not exact and number >= len(_DRAWS_BY_PASS):
            break
        for position in unlisted:
            problem, known = problems[position], evidence[position].cuts
            drawn = plausible_weights(posterior, problem, fit.sizes, rng, draws)
            trials = posterior.weights, *drawn
            guesses = [solve_guess(problem, weights, posterior.scale) for weights in trials]
            cuts, repairs = cuts_against(problem, actions[position], guesses)
            if len(cuts) or len(repairs):
                sizes = sizes.after(cuts)
                cuts = distinct(np.vstack([known, cuts, repairs]), posterior.scale)
                found |= len(cuts) > len(known)
                evidence[position] = Evidence(cuts, False)
        if found:
            fit = _fit(Decisions.stack(evidence, dim), sizes, sure, exact)
        elif number > 0:
            break
    return fit


def _fit(decisions: Decisions, sizes: FeatureSizes, sure: Matrix, exact: bool) -> BatchFit:
    posterior = _fit_exact(decisions, sizes.span, sure) if exact else None
    fitted = posterior or NoisyPosterior.fitted(decisions, sizes, sure, drifting=False)
    return BatchFit(fitted, decisions, sizes)


def _fit_exact(decisions: Decisions, scale: Vector, sure: Matrix) -> ExactPosterior | None:
    """Take in the most violated cuts until none is informative. None if the agent is noisy."""
    count = len(decisions.sizes)
    sample = decisions.select(np.arange(0, count, max(count // log.RECENT, 1)))
    cuts = distinct(np.vstack([sure, decisions.cuts]), scale)
    posterior = ExactPosterior.start(scale)
    for _ in range(60):
        grown = posterior.after(cuts, max(most_cuts(len(scale)), len(posterior.cuts) // 2))
        posterior = grown.refined(sweeps=3 if grown.unrefined else 40)
        if not looks_exact(posterior, sample):
            return None
        if not grown.unrefined:
            break
    return posterior
