"""The constraints are known and change each round; the objective is unknown."""

from revealedlp.known_constraints.adversary import GridAdversary
from revealedlp.known_constraints.instances import group_instance
from revealedlp.known_constraints.learn_ellipsoid import LearnEllipsoid

__all__ = ["GridAdversary", "LearnEllipsoid", "group_instance"]
