"""Check that a learner or an environment keeps the contract of the online loop."""

from revealedlp.testing.environments import check_environment
from revealedlp.testing.learners import check_learner
from revealedlp.testing.verdicts import ConformanceError

__all__ = ["ConformanceError", "check_environment", "check_learner"]
