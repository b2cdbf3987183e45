"""FCP's hypothesis class: every polytope with a few rows on a grid, held in two arrays."""

import functools
import itertools
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from revealedlp._arrays import Mask, Matrix, Vector
from revealedlp.errors import InputError, TooLargeError

MAX_MEMBERS = 1_000_000
MAX_EDGES = 20_000_000  # the members times the edges that may leave a vertex of one
_ENTRIES_PER_BATCH = 2_000_000


class GridPolytopes(NamedTuple):
    """Polytopes in the unit box, each a set of rows ``(a, b)`` that mean ``a @ x <= b``."""

    rows: Matrix
    members: NDArray[np.int32]
    """For each polytope, its row numbers."""

    @classmethod
    def all(cls, dim: int, n_constraints: int, bits: int) -> Self:
        """Every set of different half-spaces with entries on the grid, or a ``TooLargeError``."""
        _require_small(dim, n_constraints, bits)
        side = 2 * 2**bits + 1
        grid = np.indices((side,) * (dim + 1), dtype=np.int16).reshape(dim + 1, -1).T - 2**bits
        # Of the rows that are multiples of each other, keep the smallest.
        rows = grid[(np.gcd.reduce(grid, axis=1) == 1) & grid[:, :-1].any(axis=1)] / 2**bits
        sets = itertools.combinations(range(len(rows)), n_constraints)
        members = np.fromiter(itertools.chain.from_iterable(sets), dtype=np.int32)
        return cls(rows, members.reshape(-1, n_constraints))

    def with_optimum(self, objective: Vector, point: Vector, normal: Vector, error: Vector) -> Self:
        """The members in which the point is the one optimum, given one more active ``normal``."""
        normals = self.rows[:, :-1]
        heights, reach = normals @ point - self.rows[:, -1], np.abs(normals) @ error
        members = self.members[(heights <= reach)[self.members].all(axis=1)]
        # Optimality depends on the active rows alone, and few sets of those occur.
        active = np.sort(np.where((heights >= -reach)[members], members, -1), axis=1)
        patterns, pattern_of = _distinct_rows(active)
        walls = np.diag(np.sign(point))[np.abs(point) >= 1 - error]
        shared = np.vstack([walls, normal])
        padded = np.vstack([normals, np.zeros(len(point))])  # row -1 stands for an inactive one
        cones = np.concatenate([padded[patterns], np.tile(shared, (len(patterns), 1, 1))], axis=1)
        return type(self)(self.rows, members[_is_sharp_optimum(objective, cones)[pattern_of]])


def _distinct_rows(table: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """``np.unique`` by rows, with the inverse. Its own ``axis`` option is many times slower."""
    order = np.lexsort(table.T)
    starts = np.ones(len(table), dtype=bool)
    starts[1:] = np.diff(table[order], axis=0).any(axis=1)
    inverse = np.empty(len(table), dtype=np.intp)
    inverse[order] = np.cumsum(starts) - 1
    return table[order[starts]], inverse


def _is_sharp_optimum(objective: Vector, cones: Matrix) -> Mask:
    """For each stack of active normals, whether every feasible direction loses objective.

    If one does not, then neither does some direction along which ``dim - 1`` normals stay active.
    """
    count, n_rows, dim = cones.shape
    is_sharp: Mask = cones.any(axis=2).sum(axis=1) >= dim
    batch = _ENTRIES_PER_BATCH // (dim * max(dim, n_rows))
    for kept in itertools.combinations(range(n_rows), dim - 1):
        for start in range(0, count, batch):
            alive = start + np.flatnonzero(is_sharp[start : start + batch])
            edges = np.linalg.qr(cones[alive][:, kept].mT, mode="complete").Q[:, :, -1]
            rises, gains = np.einsum("crd,cd->cr", cones[alive], edges), edges @ objective
            forward = (rises <= 1e-12).all(axis=1) & (gains >= -1e-12)
            backward = (rises >= -1e-12).all(axis=1) & (gains <= 1e-12)
            is_sharp[alive[forward | backward]] = False
    return is_sharp


def _require_small(dim: int, n_constraints: int, bits: int) -> None:
    what = f"FCP's class for dim={dim}, n_constraints={n_constraints} and bits={bits}"
    size = math.inf
    if (dim + 1) * (bits + 1) <= 200 and bits <= 12:  # otherwise the rows alone are far too many
        n_rows = _count_primitive(dim + 1, 2**bits) - 2
        if n_constraints > n_rows:
            raise InputError(f"n_constraints is {n_constraints}, but the grid has {n_rows} rows")
        if min(n_constraints, n_rows - n_constraints) <= 64 and n_constraints <= MAX_MEMBERS:
            count = math.comb(n_rows, n_constraints)
            size = count if count < 10**300 else math.inf
    if size > MAX_MEMBERS:
        shown = f"{size:,}" if size < 10**15 else "far too many"
        message = f"{what} has {shown} members, and the limit is {MAX_MEMBERS:,}: use LearnCut"
        raise TooLargeError(message, size, MAX_MEMBERS)
    edges = size * max(math.comb(n_constraints + dim + 1, dim - 1), n_constraints)
    if edges > MAX_EDGES:
        message = f"{what} has {edges:,} edges to test, and the limit is {MAX_EDGES:,}"
        raise TooLargeError(message, edges, MAX_EDGES)


@functools.cache
def _count_primitive(length: int, largest: int) -> int:
    """The number of whole vectors with entries of size at most ``largest`` and no common factor."""
    multiples = sum(_count_primitive(length, largest // k) for k in range(2, largest + 1))
    nonzero: int = (2 * largest + 1) ** length - 1
    return nonzero - multiples
