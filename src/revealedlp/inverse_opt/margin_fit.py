"""The cuts that a margin learner has kept, and the weights that fit them best."""

import copy
import math
from typing import NamedTuple

import numpy as np

from revealedlp._arrays import Indices, Matrix, Vector, unit_rows
from revealedlp._solvers.margins import HARD, MarginProgram
from revealedlp.geometry.knowledge_cones import PRIOR, contradiction

_UNEVEN = 32.0  # features whose sizes differ by more are brought to a common size
_FLAT = 1e-7  # what is left of a unit cut once the ties are removed, if it is a tie too
_MAX_WAITING = 256


class Batch(NamedTuple):
    """Cuts in the user's units, from one observation or from the prior."""

    cuts: Matrix
    source: int
    margin: bool = True
    """False for rows that must hold, with neither a margin nor slack."""


class MarginFit:
    """Minimise ``|w|^2 / 2 + price * sum(slacks)``, with ``w @ cut >= |cut| - slack`` for each cut.

    Each observation has one slack, and an infinite price allows none. A fit is a value: its methods
    return a new fit, which is what lets a learner undo a failed update.

    Attributes
    ----------
    scale
        Lengths are measured after dividing each feature by this.
    """

    def __init__(self, dim: int, price: float, rescale: bool) -> None:
        self._price, self._rescale = price, rescale
        self.scale: Vector = np.ones(dim)
        self._sizes = np.zeros(dim)  # each feature's largest entry in an observed cut
        self._free: Matrix | None = None  # after a tie, an orthonormal basis of what ties allow
        self._program = MarginProgram(dim, price)
        self._groups: dict[int, int] = {}
        self._loaded: tuple[Batch, ...] = ()
        self._sources: Indices = np.array([PRIOR])  # of each row of the program
        self._waiting: tuple[Batch, ...] = ()

    @property
    def weights(self) -> Vector:
        """The minimiser, in the user's units."""
        solution = self._program.solution
        return (solution if self._free is None else solution @ self._free) / self.scale

    @property
    def is_soft(self) -> bool:
        """Whether an observation can buy slack."""
        return self._price < math.inf

    def violations(self, batch: Batch) -> Vector:
        """How far each cut falls short of its margin, past the slack that its source has bought."""
        rows, floors = self._constraints(batch)
        group = self._groups.get(batch.source, HARD) if batch.margin else HARD
        allowed = self._program.slack(group) + 10 * self._program.tolerance
        excess: Vector = floors - rows @ self._program.solution - allowed
        return excess

    def with_cuts(self, *batches: Batch, satisfied: bool = False) -> "MarginFit":
        """The fit to more cuts. Those known to be ``satisfied`` wait for the next refit."""
        fit = copy.copy(self)
        fit._waiting = self._waiting + tuple(batch for batch in batches if len(batch.cuts))
        if not satisfied or len(fit._waiting) > _MAX_WAITING:
            fit._refit()
        return fit

    def _refit(self) -> None:
        fresh, self._loaded, self._waiting = self._waiting, self._loaded + self._waiting, ()
        observed = [batch.cuts for batch in fresh if batch.source != PRIOR]
        self._sizes = np.abs(np.vstack([self._sizes, *observed])).max(axis=0)
        scale = self._fitting_scale()
        change = scale / self.scale
        if change.max() > 2 * (change.min() if not self.is_soft else min(change.min(), 1.0)) or (
            self.is_soft and change.min() < 0.5
        ):
            self.scale, self._free = scale, None
            self._restart()
        else:
            self._load(fresh)
        while (conflict := self._program.conflict) is not None:
            self._accept_ties(conflict)

    def _fitting_scale(self) -> Vector:
        largest = self._sizes.max() or 1.0
        sizes: Vector = np.where(self._sizes > 0, self._sizes, largest)
        is_uneven = self._rescale and largest > _UNEVEN * sizes.min()
        return sizes if is_uneven else np.full(len(sizes), largest)

    def _restart(self) -> None:
        dim = len(self.scale if self._free is None else self._free)
        self._program, self._groups = MarginProgram(dim, self._price), {}
        self._sources = self._sources[:1]
        self._load(self._loaded)

    def _load(self, batches: tuple[Batch, ...]) -> None:
        rows, floors, groups, sources = [], [], [], []
        self._groups, position = self._groups.copy(), len(self._sources)
        for batch in batches:
            block, heights = self._constraints(batch)
            group = HARD
            if self.is_soft and batch.margin:
                group = self._groups.setdefault(batch.source, position)
                if group == position:
                    block, heights = np.vstack([0 * block[0], block]), np.append(0.0, heights)
            rows.append(block)
            floors.append(heights)
            groups += [group] * len(block)
            sources += [batch.source] * len(block)
            position += len(block)
        if rows:
            self._sources = np.append(self._sources, sources)
            program = self._program.extended(np.vstack(rows), np.hstack(floors), np.array(groups))
            self._program = program.solved()

    def _constraints(self, batch: Batch) -> tuple[Matrix, Vector]:
        """A batch as rows and floors of the program. A tie becomes a zero row."""
        rows = batch.cuts / self.scale
        has_length = self.is_soft and batch.source != PRIOR  # the loss grows with a cut's length
        if not has_length:
            rows = unit_rows(rows)
        if self._free is None:
            lengths = np.sqrt((rows * rows).sum(axis=1))
        else:
            full, rows = np.linalg.norm(rows, axis=1), rows @ self._free.T
            lengths = np.linalg.norm(rows, axis=1)
            is_tie = lengths <= _FLAT * full
            rows[is_tie], lengths[is_tie] = 0.0, 0.0
            if not has_length:
                rows[~is_tie] /= lengths[~is_tie, None]
                lengths[~is_tie] = 1.0
        return rows, lengths * batch.margin

    def _accept_ties(self, conflict: Vector) -> None:
        """Cuts with a positive combination that vanishes are all ties: confine the weights."""
        tied = conflict > 1e-4 * conflict.max()
        _, sizes, axes = np.linalg.svd(self._program.rows[tied])
        free = axes[max(1, int((sizes > 1e-4).sum())) :]
        self._free = free if self._free is None else free @ self._free
        blamed = np.setdiff1d(self._sources[conflict > 0], PRIOR).tolist()
        if len(free):
            self._restart()
        is_observed = any(batch.source != PRIOR for batch in self._loaded)
        if len(free) == 0 or (is_observed and not self.is_soft and not self._program.rows.any()):
            raise contradiction(blamed, with_prior=self._loaded[0].source == PRIOR)
