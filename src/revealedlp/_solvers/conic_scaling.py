"""Restate a conic program so that a rough solution of it has entries near 1.

Clarabel scales each cone as a whole. That cannot help ``log(x)`` at ``x = 1e6``, whose cone holds
both 1 and 1e6, and it then reports a wrong point as solved.
"""

from typing import Any

import numpy as np
from scipy import sparse

from revealedlp._arrays import Vector


def rebalanced(data: dict[str, Any], point: Vector) -> tuple[dict[str, Any], Vector]:
    """cvxpy's data for the same program in the variables ``x / units``, and those units."""
    units = np.maximum(np.abs(point), 1.0)
    cones, slack = data["dims"], data["b"] - data["A"] @ point
    start = cones.zero + cones.nonneg
    row_sizes = (abs(data["A"]) @ units)[:start]
    # Each block maps its cone onto itself.
    blocks = [sparse.diags_array(1 / np.maximum(row_sizes, 1.0))]
    for size in cones.soc:
        blocks.append(_second_order_map(slack[start : start + size]))
        start += size
    semidefinite = sum(size * (size + 1) // 2 for size in cones.psd)
    blocks.append(sparse.eye_array(semidefinite))
    start += semidefinite
    for _ in range(cones.exp):
        blocks.append(_exponential_map(slack[start : start + 3]))
        start += 3
    rows = sparse.block_diag([*blocks, sparse.eye_array(len(slack) - start)], format="csr")
    columns = sparse.diags_array(units)
    size = np.abs(data["c"] * units).max() or 1.0
    scaled = {"A": (rows @ data["A"] @ columns).tocsc(), "b": rows @ data["b"]}
    if "P" in data:
        curvature = columns @ data["P"] @ columns
        size = max(size, abs(curvature).max())
        scaled["P"] = curvature.tocsc() / size
    return {**data, **scaled, "c": data["c"] * units / size}, units


def _second_order_map(slack: Vector) -> Any:
    """A boost that evens out the two sides of ``|rest|^2 <= (s0 + s1)(s0 - s1)``."""
    boost = sparse.eye_array(len(slack), format="lil")
    plus, minus = np.maximum(slack[0] + np.array([1, -1]) * slack[1:2].sum(), 1.0)
    if len(slack) > 1:
        rapidity = np.log(minus / plus) / 2
        boost[:2, :2] = np.where(np.eye(2), np.cosh(rapidity), np.sinh(rapidity))
    return boost / np.sqrt(plus * minus)


def _exponential_map(slack: Vector) -> Any:
    """``y exp(x / y) <= z`` holds for ``(x - y ln k, y, z / k)`` too."""
    y, z = np.maximum(slack[1:], 1.0)
    return np.array([[1, -np.log(z / y), 0], [0, 1, 0], [0, 0, y / z]]) / y
