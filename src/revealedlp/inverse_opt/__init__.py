"""Learners of an unknown objective, from decisions over known action sets."""

from revealedlp.geometry.circumcenters import Circumcenter, circumcenter
from revealedlp.inverse_opt.bayes_point.learner import BayesPoint
from revealedlp.inverse_opt.circumcenter_policy import CircumcenterPolicy
from revealedlp.inverse_opt.corectron import CoRectron
from revealedlp.inverse_opt.ellipsoidal_cones import EllipsoidalCones
from revealedlp.inverse_opt.gradient_descent import GradientDescent
from revealedlp.inverse_opt.greedy_trap import GreedyTrap
from revealedlp.inverse_opt.incenter import Incenter
from revealedlp.inverse_opt.loss_lemma import worst_case_instance, worst_case_loss
from revealedlp.inverse_opt.max_margin import MaxMargin
from revealedlp.inverse_opt.multiplicative_weights import MultiplicativeWeights
from revealedlp.inverse_opt.offline import knowledge_cone, possible_choices, worst_regret
from revealedlp.inverse_opt.online_newton import OnlineNewton
from revealedlp.inverse_opt.potential import Potential
from revealedlp.inverse_opt.projected_cones import ProjectedCones
from revealedlp.online.cutting import RoundKind

__all__ = [
    "BayesPoint",
    "Circumcenter",
    "CircumcenterPolicy",
    "CoRectron",
    "EllipsoidalCones",
    "GradientDescent",
    "GreedyTrap",
    "Incenter",
    "MaxMargin",
    "MultiplicativeWeights",
    "OnlineNewton",
    "Potential",
    "ProjectedCones",
    "RoundKind",
    "circumcenter",
    "knowledge_cone",
    "possible_choices",
    "worst_case_instance",
    "worst_case_loss",
    "worst_regret",
]
