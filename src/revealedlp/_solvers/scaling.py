"""Scale a linear model so that HiGHS's absolute tolerances and thresholds suit it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from revealedlp._arrays import DenseOrSparse, Indices, Mask, Vector

# Variables whose natural size is in this range keep the units that the user gave them.
_SMALL, _LARGE = 1e-3, 1e6
_LONGEST_CHAIN = 3


class ScaledModel(NamedTuple):
    """A model in HiGHS's row-wise form, in the variables ``x / units``."""

    units: Vector
    lower: Vector
    upper: Vector
    row_lower: Vector
    row_upper: Vector
    starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: Vector
    integrality: NDArray[np.int32]


def scale_model(
    matrix: DenseOrSparse,
    row_lower: Vector,
    row_upper: Vector,
    lower: Vector,
    upper: Vector,
    integer: Mask | None,
) -> tuple[Vector, list[ScaledModel]]:
    """Each variable's likely size, and one or two scalings, with a largest entry of 1 in each row.

    The first scaling keeps the user's units. A second follows if the data suggest sizes far from 1,
    which may be real or may come from a stray tiny number: only solving both can tell.
    """
    n_rows, n_columns = matrix.shape
    rows, columns = matrix.nonzero()
    is_dense = isinstance(matrix, np.ndarray)
    values = matrix[matrix != 0] if is_dense else matrix.data[matrix.data != 0]
    sides = np.abs(np.where(row_upper < np.inf, row_upper, row_lower))
    extents = np.maximum(np.abs(lower), np.abs(upper))

    def scaled(units: Vector, entries: Vector, row_sizes: Vector) -> ScaledModel:
        if not row_sizes.all():  # an empty row holds or fails by the sign of its side alone
            row_sizes = np.where(row_sizes > 0, row_sizes, np.clip(sides, 1e-100, 1e100))
        return ScaledModel(
            units,
            lower / units,
            upper / units,
            row_lower / row_sizes,
            row_upper / row_sizes,
            rows.searchsorted(np.arange(n_rows + 1)).astype(np.int32),
            columns.astype(np.int32),
            entries / row_sizes[rows],
            np.zeros(n_columns, np.int32) if integer is None else integer.astype(np.int32),
        )

    sizes = np.abs(values)
    row_sizes = _largest(sizes, rows, n_rows)
    as_given = scaled(np.ones(n_columns), values, row_sizes)
    natural = _natural_sizes(rows, columns, sizes, row_sizes, sides, extents)
    if natural is None:
        return as_given.units, [as_given]
    ordinary = _is_moderate(natural) if integer is None else _is_moderate(natural) | integer
    if ordinary.all():
        return as_given.units, [as_given]
    units = np.where(ordinary, 1.0, np.exp2(np.round(np.log2(natural))))  # 2^k scales exactly
    likely = np.where(_is_moderate(extents), 1.0, units)
    values = values * units[columns]
    return likely, [as_given, scaled(units, values, _largest(np.abs(values), rows, n_rows))]


def _is_moderate(sizes: Vector) -> Mask:
    return (sizes >= _SMALL) & (sizes <= _LARGE)


def _natural_sizes(
    rows: Indices,
    columns: Indices,
    sizes: Vector,
    row_sizes: Vector,
    sides: Vector,
    extents: Vector,
) -> Vector | None:
    """How far each variable can move before it meets its bound or fills a row by itself.

    None if that is plainly moderate for them all.
    """
    n_columns = len(extents)
    # A side of 0 says nothing about size, and nor does one that is only round-off.
    telling = np.where(sides > 1e-13 * row_sizes, sides, np.inf)
    inverse = np.maximum(
        _largest(sizes / telling[rows], columns, n_columns),
        1 / np.where(extents > 1e-200, extents, np.inf),
    )
    if inverse.min() >= 1 / _LARGE and inverse.max() <= 1 / _SMALL:
        return None
    shares = sizes / row_sizes[rows]
    real = shares > 1e-14 * _largest(shares, columns, n_columns)[columns]  # cos(pi / 2) is not
    rows, columns, sizes = rows[real], columns[real], sizes[real]
    # One small side among ordinary ones is no reason to rescale, so look at the typical row.
    finite = np.isfinite(telling[rows])
    counts = np.bincount(columns[finite], minlength=n_columns)
    logs = np.log(telling[rows[finite]]) - np.log(sizes[finite])
    order = np.lexsort((logs, columns[finite]))
    typical = np.full(n_columns, np.inf)
    lower_medians = (np.cumsum(counts) - counts + (counts - 1) // 2)[counts > 0]
    typical[counts > 0] = np.exp(np.clip(logs[order][lower_medians], -230, 230))
    natural = np.minimum(typical, np.where(extents > 1e-200, extents, np.inf))
    # A huge size may be a stand-in for infinity, so it counts only if nothing binds sooner.
    natural = np.where(natural > _LARGE, 1 / np.maximum(inverse, 1e-100), natural)
    natural = np.where(inverse > 0, natural, np.inf)
    zero_sided = rows[~finite], columns[~finite], sizes[~finite], len(sides)
    balanced = _balancing_sizes(np.where(natural <= _LARGE, natural, 0.0), *zero_sided)
    huge = np.minimum(balanced, np.where(counts > 0, natural, np.inf))
    natural = np.where(natural <= _LARGE, natural, huge)
    for _ in range(_LONGEST_CHAIN):  # variables that only other such variables give a size
        unknown = np.isinf(natural)
        if unknown.any():
            balanced = _balancing_sizes(np.where(unknown, 0.0, natural), *zero_sided)
            natural = np.where(unknown, balanced, natural)
    return np.where(natural < np.inf, natural, 1.0)


def _balancing_sizes(
    known: Vector, rows: Indices, columns: Indices, sizes: Vector, n_rows: int
) -> Vector:
    """In rows whose side is 0, how large each variable must be to match those of known size."""
    terms = _largest(sizes * known[columns], rows, n_rows)
    inverse = _largest(sizes / np.where(terms > 0, terms, np.inf)[rows], columns, len(known))
    return np.where(inverse > 0, 1 / np.maximum(inverse, 1e-100), np.inf)


def _largest(sizes: Vector, groups: Indices, n_groups: int) -> Vector:
    largest = np.zeros(n_groups)
    np.maximum.at(largest, groups, sizes)
    return largest
