"""The one form in which online learners state their worst-case regret."""

from abc import ABC, abstractmethod

from revealedlp._arrays import as_count, as_number


class RegretGuarantee(ABC):
    """Gives a learner ``regret_bound``. A subclass writes ``_bound``."""

    def regret_bound(self, rounds: int, *, diameter: float = 1.0) -> float:
        """The most regret in ``rounds`` rounds against an exact agent with weights of length 1.

        It assumes that every guess has an optimum, as on any bounded set with no ``domain``. It is
        never more than ``rounds * diameter``, which holds for any learner.

        Parameters
        ----------
        rounds
            The number of rounds, counted from the start.
        diameter
            The greatest distance between the features of two actions of one problem.
        """
        rounds, diameter = as_count(rounds, "rounds", 0), as_number(diameter, "diameter", 0.0)
        return min(rounds * diameter, self._bound(rounds, diameter))

    @abstractmethod
    def _bound(self, rounds: int, diameter: float) -> float:
        """The learner's own bound, for checked arguments."""
