"""Read MPS and LP files through HiGHS."""

import gzip
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import highspy
import numpy as np
from scipy import sparse

from revealedlp._arrays import DenseOrSparse, Mask, Vector
from revealedlp._solvers.highs import new_highs
from revealedlp.errors import InputError

# HiGHS reads both of these as "minimise". The comment is how PuLP records the sense.
_ONE_LINE_SENSE = re.compile(rb"^[ \t]*OBJSENSE\s+(MAX|MIN)", re.IGNORECASE | re.MULTILINE)
_COMMENT_SENSE = re.compile(rb"^\*\s*SENSE:\s*(MAX|MIN)", re.IGNORECASE | re.MULTILINE)


class ModelFile(NamedTuple):
    """What a file states: two-sided rows, bounds and an affine objective."""

    matrix: DenseOrSparse
    row_lower: Vector
    row_upper: Vector
    lower: Vector
    upper: Vector
    integer: Mask
    objective: Vector
    offset: float
    maximize: bool


def _text_of(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"there is no file at {path}")
        content = path.read_bytes()
        # Like HiGHS, go by the content and not by the name.
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def read_model(path: Path) -> ModelFile:
    """The linear or mixed-integer model in an ``.mps`` or ``.lp`` file, gzipped or not."""
    text = _text_of(path)
    highs = new_highs()
    highs.setOptionValue("infinite_bound", 1e20)  # files write infinity as 1e30
    if highs.readModel(str(path)) == highspy.HighsStatus.kError or highs.getNumCol() == 0:
        raise InputError(f"{path} holds no model that HiGHS can read as an .mps or .lp file")
    model = highs.getLp()
    kinds = np.array([int(kind) for kind in model.integrality_] or [0] * model.num_col_)
    if highs.getHessianNumNz() or (kinds > int(highspy.HighsVarType.kInteger)).any():
        raise InputError(f"{path} has quadratic terms or semi-continuous variables")
    entries = model.a_matrix_
    matrix = sparse.csc_array(
        (entries.value_, entries.index_, entries.start_), shape=(model.num_row_, model.num_col_)
    )
    stated = _ONE_LINE_SENSE.search(text) or _COMMENT_SENSE.search(text)
    return ModelFile(
        matrix.tocsr(),
        np.array(model.row_lower_),
        np.array(model.row_upper_),
        np.array(model.col_lower_),
        np.array(model.col_upper_),
        kinds == int(highspy.HighsVarType.kInteger),
        np.array(model.col_cost_),
        model.offset_,
        stated[1].upper() == b"MAX" if stated else model.sense_ == highspy.ObjSense.kMaximize,
    )
