"""Scale a linear model so that HiGHS's absolute tolerances and thresholds suit it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from revealedlp._arrays import DenseOrSparse, Indices, Mask, Vector

# Variables whose natural size is in this range keep the units that the user gave them.
_SMALL, _LARGE = 1e-3, 1e6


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
) -> ScaledModel:
    """Give each variable a moderate size, then each row a largest entry of 1."""
    n_rows, n_columns = matrix.shape
    rows, columns = matrix.nonzero()
    values = (
        matrix[rows, columns] if isinstance(matrix, np.ndarray) else matrix.data[matrix.data != 0]
    )
    sizes = np.abs(values)
    sides = np.abs(np.where(row_upper < np.inf, row_upper, row_lower))
    extents = np.maximum(np.abs(lower), np.abs(upper))

    units = _natural_sizes(rows, columns, sizes, sides, extents)
    moderate = (units >= _SMALL) & (units <= _LARGE)
    if integer is not None:
        moderate |= integer
    if moderate.all():
        units = np.ones(n_columns)
    else:
        units = np.where(moderate, 1.0, np.exp2(np.round(np.log2(units))))  # 2^k scales exactly
        values = values * units[columns]
        sizes, lower, upper = np.abs(values), lower / units, upper / units

    row_sizes = _largest(sizes, rows, n_rows)
    if not row_sizes.all():  # an empty row holds or fails by the sign of its side alone
        row_sizes = np.where(row_sizes > 0, row_sizes, np.clip(sides, 1e-100, 1e100))
    return ScaledModel(
        units,
        lower,
        upper,
        row_lower / row_sizes,
        row_upper / row_sizes,
        rows.searchsorted(np.arange(n_rows + 1)).astype(np.int32),
        columns.astype(np.int32),
        values / row_sizes[rows],
        np.zeros(n_columns, np.int32) if integer is None else integer.astype(np.int32),
    )


def _natural_sizes(
    rows: Indices, columns: Indices, sizes: Vector, sides: Vector, extents: Vector
) -> Vector:
    """How far each variable can move before it meets its bound or fills a row by itself."""
    n_columns = len(extents)
    # A side of 0 says nothing about size, and nor does one that is only round-off.
    telling = np.where(sides > 1e-13 * _largest(sizes, rows, len(sides)), sides, np.inf)
    inverse = np.maximum(
        _largest(sizes / telling[rows], columns, n_columns),
        1 / np.where(extents > 0, extents, np.inf),
    )
    if inverse.min() >= 1 / _LARGE and inverse.max() <= 1 / _SMALL:
        return 1 / inverse
    # One small side among ordinary ones is no reason to rescale, so look at the typical row.
    finite = np.isfinite(telling[rows])
    counts = np.bincount(columns[finite], minlength=n_columns)
    logs = np.log(telling[rows[finite]]) - np.log(sizes[finite])
    order = np.lexsort((logs, columns[finite]))
    typical = np.full(n_columns, np.inf)
    lower_medians = (np.cumsum(counts) - counts + (counts - 1) // 2)[counts > 0]
    typical[counts > 0] = np.exp(np.clip(logs[order][lower_medians], -230, 230))
    natural = np.minimum(typical, np.where(extents > 0, extents, np.inf))
    # A huge size may be a stand-in for infinity, so it counts only if nothing binds sooner.
    natural = np.where(natural > _LARGE, 1 / np.maximum(inverse, 1e-100), natural)
    known = inverse > 0
    return _spread_sizes(np.where(known, natural, 0.0), rows, columns, sizes, len(sides), counts)


def _spread_sizes(
    natural: Vector, rows: Indices, columns: Indices, sizes: Vector, n_rows: int, counts: Indices
) -> Vector:
    """Size the variables that meet only sides of 0 by the terms that they must balance."""
    trusted = np.where((counts > 0) | (natural <= _LARGE), natural, 0.0)
    terms = _largest(sizes * trusted[columns], rows, n_rows)
    inverse = _largest(sizes / np.where(terms > 0, terms, np.inf)[rows], columns, len(natural))
    balanced = 1 / np.where(inverse > 0, inverse, 1.0)
    return np.where(trusted > 0, trusted, balanced)


def _largest(sizes: Vector, groups: Indices, n_groups: int) -> Vector:
    largest = np.zeros(n_groups)
    np.maximum.at(largest, groups, sizes)
    return largest
