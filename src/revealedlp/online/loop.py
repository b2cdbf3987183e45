"""The one loop: pose, predict, reveal, update."""

import itertools
import operator
from collections.abc import Iterator
from typing import Any

from revealedlp._arrays import as_count
from revealedlp.errors import InputError
from revealedlp.online.history import History, Round
from revealedlp.online.progress import with_progress
from revealedlp.online.protocols import Environment, Learner


def play(
    learner: Learner[Any, Any], environment: Environment[Any, Any], rounds: int | None = None
) -> Iterator[Round]:
    """The loop of :func:`run` as a generator. Each round is yielded after the learner's update."""
    _require_methods(learner, "learner", "predict", "update")
    _require_methods(environment, "environment", "pose", "reveal")
    if rounds is None:
        return _play(learner, environment, itertools.count(1))
    return _play(learner, environment, iter(range(1, as_count(rounds, "rounds", 0) + 1)))


def run(
    learner: Learner[Any, Any],
    environment: Environment[Any, Any],
    rounds: int | None = None,
    *,
    progress: bool | None = None,
) -> History:
    """Let the learner predict, and then see, each of the environment's decisions.

    An error or an interrupt propagates, with the rounds played so far as its ``history``
    attribute. An environment that has no round left to start with is an ``InputError``.

    Parameters
    ----------
    learner
        Anything with ``predict`` and ``update``. It keeps what it learns.
    environment
        Anything with ``pose`` and ``reveal``.
    rounds
        The most rounds to play. By default, until the environment has no more.
    progress
        Whether to show a bar. By default one appears after two seconds, in a terminal or notebook.

    Examples
    --------
    >>> import revealedlp as rl
    >>> from revealedlp.inverse_opt import BayesPoint
    >>> menus = [rl.Menu([[1, 0], [0, 1]])] * 10
    >>> rl.run(BayesPoint(2), rl.Agent([1.0, 3.0], menus))
    History(rounds=10, mistakes=1, regret=2)
    """
    played = play(learner, environment, rounds)
    total = rounds if rounds is not None else operator.length_hint(environment) or None
    history = History()
    try:
        for this_round in with_progress(played, total, "round", progress):
            history.append(this_round)
    except BaseException as error:
        vars(error)["history"] = history
        error.add_note(
            f"Raised in round {len(history) + 1}. The rounds before it are in this exception's "
            "`history` attribute (in a notebook, `sys.last_value.history`)."
        )
        raise
    return history


def _play(
    learner: Learner[Any, Any], environment: Environment[Any, Any], numbers: Iterator[int]
) -> Iterator[Round]:
    for number in numbers:
        problem = environment.pose()
        if problem is None:
            if number == 1:
                raise InputError("environment is empty or spent: make a new one for each run")
            return
        prediction = learner.predict(problem)
        outcome = environment.reveal(prediction)
        try:
            action, mistake, regret = outcome.action, outcome.mistake, outcome.regret
        except AttributeError:
            raise InputError(f"reveal must return an Outcome, not {outcome!r}") from None
        learner.update(problem, action)
        yield Round(
            number, problem, prediction, action, prediction is None or bool(mistake), regret
        )


def _require_methods(value: object, name: str, *methods: str) -> None:
    if isinstance(value, type) or not all(callable(getattr(value, m, None)) for m in methods):
        raise InputError(f"{name} must be an object with {' and '.join(methods)}, not {value!r}")
