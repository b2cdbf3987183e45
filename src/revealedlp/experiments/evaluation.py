"""Score a learner on decisions that it has not seen."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from revealedlp._arrays import Vector, as_tolerance, as_vector, unit_rows
from revealedlp.errors import InputError
from revealedlp.online.display import html_table
from revealedlp.online.environments import LOGGED_TOL, same_point
from revealedlp.online.learner import for_each_observation, paired
from revealedlp.problems.base import ActionSet

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What :func:`~revealedlp.evaluate` returns."""

    decisions: int
    """The number of decisions scored."""
    mistakes: int
    """The number predicted wrongly, abstentions included."""
    accuracy: float
    """The share predicted rightly."""
    suboptimality: float | None
    """The mean amount by which the observed action falls short of the prediction, under the
    learner's weights scaled to length 1. None if it has no weights, or zero ones, or abstained."""

    def to_frame(self) -> "pd.DataFrame":
        """The four figures as one row."""
        import pandas as pd

        return pd.DataFrame([asdict(self)]).astype({"suboptimality": float})

    def __repr__(self) -> str:
        gap = "None" if self.suboptimality is None else f"{self.suboptimality:.4g}"
        figures = f"accuracy={self.accuracy:.4g}, suboptimality={gap}"
        return f"Evaluation(decisions={self.decisions}, {figures})"

    def _repr_html_(self) -> str:
        return html_table(self.to_frame(), index=False)


def evaluate(
    learner: Any, problems: Iterable[Any], actions: Iterable[Any], *, tol: float = LOGGED_TOL
) -> Evaluation:
    """The accuracy and suboptimality of a learner's predictions. It learns nothing from them.

    Parameters
    ----------
    learner
        Anything with ``predict``.
    problems, actions
        What the agent faced, and what it did.
    tol
        Judges mistakes when the problems are half-spaces. An action set uses its own.

    Examples
    --------
    >>> import revealedlp as rl
    >>> from revealedlp.inverse_opt import BayesPoint
    >>> learner = BayesPoint(1).fit([rl.Menu([[0], [1]])], [1])
    >>> evaluate(learner, [rl.Menu([[5], [2]]), rl.Menu([[1], [4]])], [0, 0])
    Evaluation(decisions=2, accuracy=0.5, suboptimality=1.5)
    """
    if isinstance(learner, type) or not callable(getattr(learner, "predict", None)):
        raise InputError(f"learner must be an object with predict, not {learner!r}")
    observations, tol, direction = paired(problems, actions), as_tolerance(tol), _direction(learner)
    if not observations:
        raise InputError("problems is empty: there is nothing to evaluate")

    def score(problem: Any, action: Any) -> tuple[bool, float]:
        prediction = learner.predict(problem)
        if not isinstance(problem, ActionSet):
            return prediction is None or not same_point(prediction, action, tol), np.nan
        action = problem.validate(action)
        if prediction is None:
            return True, np.nan
        mistake = not problem.same(prediction, action)
        if direction is None or len(direction) != problem.dim:
            return mistake, np.nan
        gap = float(direction @ problem.cut(prediction, action)) if mistake else 0.0
        return mistake, max(gap, 0.0)

    wrong, gaps = zip(*for_each_observation(score, observations), strict=True)
    gap = float(np.mean(gaps))
    accuracy = wrong.count(False) / len(wrong)
    return Evaluation(len(wrong), sum(wrong), accuracy, None if np.isnan(gap) else gap)


def _direction(learner: Any) -> Vector | None:
    weights: Any = getattr(learner, "weights", None)
    if np.ndim(weights) != 1:
        return None
    return next(iter(unit_rows(as_vector(weights, "the learner's weights")[None])), None)
