"""How the checks record what they saw, compare it, and fail."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from revealedlp.errors import InputError, RevealedLPError
from revealedlp.online.guess import solve_guess
from revealedlp.problems.base import ActionSet

_DEPTH = 5  # ends cycles of references


class ConformanceError(RevealedLPError, AssertionError):
    """A learner or an environment breaks the contract. The message names the likely cause."""


def require(condition: Any, message: str) -> None:
    """An assertion that ``python -O`` keeps."""
    if not condition:
        raise ConformanceError(message)


@contextmanager
def blaming(what: str, advice: str = "") -> Iterator[None]:
    """Report an exception as a failure of the check, with the original as its cause."""
    try:
        yield
    except ConformanceError:
        raise
    except Exception as error:
        message = f"{what} raised {type(error).__name__}: {error}. {advice}"
        raise ConformanceError(message.strip()) from error


def require_methods(value: Any, kind: str, *methods: str) -> None:
    """Fail unless the value has all the methods."""
    for method in methods:
        found = callable(getattr(value, method, None))
        require(found, f"{value!r} has no method {method}: {kind} needs {' and '.join(methods)}")


def require_feasible(problem: Any, action: Any, what: str) -> None:
    """Fail if the problem is an action set that does not hold the action."""
    if isinstance(problem, ActionSet):
        try:
            problem.validate(action)
        except InputError as error:
            raise ConformanceError(f"{what} is not an action of {problem!r}: {error}") from None


def is_factory(value: Any, method: str) -> bool:
    """Whether the value makes objects with this method, rather than being one."""
    return isinstance(value, type) or (callable(value) and not hasattr(value, method))


def snapshot(value: Any, depth: int = _DEPTH) -> Any:
    """A private copy of what can be seen of a value, as nested lists, for :func:`alike`."""
    if depth == 0:
        return None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return [[key, snapshot(item, depth - 1)] for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [snapshot(item, depth - 1) for item in value]
    if isinstance(value, ActionSet):
        return [value.features(action).tolist() for action in some_actions(value)]
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if type(value).__eq__ is not vars(object)["__eq__"]:
        return copy.deepcopy(value)
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return [type(value).__name__, snapshot(public, depth - 1)]


def alike(first: Any, second: Any) -> bool:
    """Whether two snapshots are equal, but for round-off."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(alike, first, second))
    if first is second or first == second:
        return True
    both_floats = isinstance(first, float) and isinstance(second, float)
    return both_floats and bool(np.isclose(first, second, rtol=1e-9, atol=1e-12, equal_nan=True))


def some_actions(problem: ActionSet[Any]) -> list[Any]:
    """The optima under a few fixed weights."""
    weights = np.random.default_rng(0).standard_normal(problem.dim)
    return [solve_guess(problem, trial).action for trial in (weights, -weights, np.abs(weights))]
