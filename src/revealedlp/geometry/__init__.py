"""Convex geometry that knows nothing of learning, and is usable by itself."""

from revealedlp.geometry.circumcenters import Circumcenter, circumcenter
from revealedlp.geometry.collinearity import colline
from revealedlp.geometry.cones import PolyhedralCone, RevolutionCone
from revealedlp.geometry.edge_spaces import EdgeSpace
from revealedlp.geometry.ellipsoidal_cones import EllipsoidalCone
from revealedlp.geometry.ellipsoids import Ellipsoid
from revealedlp.geometry.half_spaces import HalfSpace
from revealedlp.geometry.hulls import AffineHull, ConvexHull
from revealedlp.geometry.intervals import Interval
from revealedlp.geometry.knowledge_cones import KnowledgeCone
from revealedlp.geometry.polytopes import Polytope
from revealedlp.geometry.rays import Generators, generators

__all__ = [
    "AffineHull",
    "Circumcenter",
    "ConvexHull",
    "EdgeSpace",
    "Ellipsoid",
    "EllipsoidalCone",
    "Generators",
    "HalfSpace",
    "Interval",
    "KnowledgeCone",
    "PolyhedralCone",
    "Polytope",
    "RevolutionCone",
    "circumcenter",
    "colline",
    "generators",
]
