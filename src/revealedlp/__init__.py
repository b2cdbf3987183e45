"""Watch an optimiser's decisions, and learn to predict the next one."""

from revealedlp.errors import (
    InconsistentDataError,
    InfeasibleError,
    InputError,
    RevealedLPError,
    SolverError,
    TooLargeError,
    UnboundedError,
)
from revealedlp.online.environments import Agent, BaseEnvironment, Replay
from revealedlp.online.history import History, Round
from revealedlp.online.learner import BaseLearner
from revealedlp.online.loop import play, run
from revealedlp.online.objective import ObjectiveLearner, Observation
from revealedlp.online.protocols import Environment, Learner, Outcome
from revealedlp.problems.base import ActionSet
from revealedlp.problems.menu import Menu

__version__ = "0.1.0"

__all__ = [
    "ActionSet",
    "Agent",
    "BaseEnvironment",
    "BaseLearner",
    "Environment",
    "History",
    "InconsistentDataError",
    "InfeasibleError",
    "InputError",
    "Learner",
    "Menu",
    "ObjectiveLearner",
    "Observation",
    "Outcome",
    "Replay",
    "RevealedLPError",
    "Round",
    "SolverError",
    "TooLargeError",
    "UnboundedError",
    "play",
    "run",
]
