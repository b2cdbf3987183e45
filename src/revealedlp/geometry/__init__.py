"""Convex geometry that knows nothing of learning, and is usable by itself."""

from revealedlp.geometry.cones import PolyhedralCone, RevolutionCone

__all__ = [
    "PolyhedralCone",
    "RevolutionCone",
]
