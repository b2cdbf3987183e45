"""Functions and classes that make a new learner or environment on each call."""

import inspect
from collections.abc import Callable
from typing import Any

from revealedlp.errors import InputError


def arguments_for(factory: Callable[..., Any], name: str, **offered: Any) -> dict[str, Any]:
    """Those of the offered keywords that the factory takes. It must need no others."""
    example = "such as `lambda seed: BayesPoint(5, seed=seed)`"
    if not callable(factory):
        raise InputError(f"{name} must be a function that makes one, {example}, not {factory!r}")
    try:
        signature = inspect.signature(factory)
        takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        wanted = {*signature.parameters, "seed"} if takes_any else signature.parameters
        arguments = {key: value for key, value in offered.items() if key in wanted}
        signature.bind(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must need no argument but {' and '.join(offered)}, {example}: {error}"
        ) from None
    return arguments
