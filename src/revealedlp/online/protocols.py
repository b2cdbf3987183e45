"""The two sides of the online loop. Any class with the right methods takes part."""

from typing import Generic, NamedTuple, Protocol, TypeVar, runtime_checkable

Action = TypeVar("Action")
Problem_co = TypeVar("Problem_co", covariant=True)
Problem_contra = TypeVar("Problem_contra", contravariant=True)


class Outcome(NamedTuple, Generic[Action]):
    """What an environment reveals after a prediction."""

    action: Action
    """What the agent did."""
    mistake: bool
    """Whether the prediction's features differ from the action's, or the learner abstained."""
    regret: float | None = None
    """The objective that the prediction lost against the noiseless optimum, if that is known."""


@runtime_checkable
class Learner(Protocol[Problem_contra, Action]):
    """Predicts an agent's decision, then learns from the real one."""

    def predict(self, problem: Problem_contra) -> Action | None:
        """The predicted action, or None to abstain. Calling it changes no later answer."""

    def update(self, problem: Problem_contra, action: Action) -> None:
        """Learn that the agent took ``action``. After an exception the learner is as it was."""


@runtime_checkable
class Environment(Protocol[Problem_co, Action]):
    """Poses problems, and reveals the agent's decisions."""

    def pose(self) -> Problem_co | None:
        """The next problem, or None when there are no more rounds."""

    def reveal(self, prediction: Action | None) -> Outcome[Action]:
        """End the round: the agent's action, and how the prediction fared."""
