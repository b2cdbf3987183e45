"""The result of comparing learners."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from revealedlp.online.display import html_table, short_number
from revealedlp.online.history import History

if TYPE_CHECKING:
    import pandas as pd

_MEASURES = ("mistakes", "regret", "seconds")


class Run(NamedTuple):
    """One learner on one seed."""

    learner: str
    """The learner's name."""
    seed: int
    """One of the comparison's seeds."""
    learner_seed: int
    """What the learner's factory was given."""
    environment_seed: int
    """What the environment's factory was given."""
    history: History
    """The rounds played: all of them, or those before the failure."""
    seconds: float
    """The wall-clock time of the loop, the environment's share included."""
    error: str | None = None
    """The type and message of the exception, if the run failed."""
    traceback: str | None = None
    """Where that exception was raised."""


class Comparison:
    """What :func:`~revealedlp.compare` returns. Failed runs are in no mean and no curve.

    Attributes
    ----------
    runs
        Every :class:`~revealedlp.Run`, by learner and then by seed.
    """

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = tuple(runs)

    @property
    def failures(self) -> list[Run]:
        """The runs that raised an error."""
        return [run for run in self.runs if run.error is not None]

    @property
    def histories(self) -> dict[str, list[History]]:
        """The histories of each learner's finished runs."""
        return {name: [run.history for run in runs] for name, runs in self._finished().items()}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each learner, seed and round, with the columns of a history's frame."""
        import pandas as pd

        runs = [run for run in self.runs if run.error is None]
        histories = [run.history for run in runs]
        frame = pd.concat([h.to_frame() for h in histories or [History()]], ignore_index=True)
        lengths = [len(history) for history in histories]
        frame.insert(0, "learner", pd.Series([run.learner for run in runs]).array.repeat(lengths))
        frame.insert(1, "seed", pd.Series([run.seed for run in runs]).array.repeat(lengths))
        return frame

    def summary(self) -> "pd.DataFrame":
        """One row a learner: its finished ``runs`` and its ``failures``, then the means.

        ``mistakes``, ``regret`` and ``seconds`` are totals of a run, averaged over seeds. Each has
        a standard error, as ``mistakes_se`` and so on. Regret is NaN if any run's is unknown.
        """
        import pandas as pd

        finished, failed = self._finished(), [run.learner for run in self.failures]
        rows = []
        for name, runs in finished.items():
            totals = [(run.history.mistakes, run.history.regret, run.seconds) for run in runs]
            means, errors = mean_and_error(np.array(totals, dtype=float).reshape(-1, 3))
            rows.append([len(runs), failed.count(name), *np.column_stack([means, errors]).flat])
        columns = ["runs", "failures", *(m + end for m in _MEASURES for end in ("", "_se"))]
        index = pd.Index(list(finished), name="learner", tupleize_cols=False)
        return pd.DataFrame(rows, index=index, columns=columns)

    def _finished(self) -> dict[str, list[Run]]:
        finished: dict[str, list[Run]] = {run.learner: [] for run in self.runs}
        for run in self.runs:
            if run.error is None:
                finished[run.learner].append(run)
        return finished

    def _first_failures(self) -> list[Run]:
        first: dict[str, Run] = {}
        for run in self.failures:
            first.setdefault(run.learner, run)
        return list(first.values())

    def __repr__(self) -> str:
        notes = [f"{r.learner} failed on seed {r.seed}: {r.error}" for r in self._first_failures()]
        return "\n".join([self.summary().to_string(float_format=short_number), *notes])

    def _repr_html_(self) -> str:
        import pandas as pd

        notes = [(run.learner, run.seed, run.error) for run in self._first_failures()]
        failures = pd.DataFrame(notes, columns=["learner", "first failed seed", "error"])
        return html_table(self.summary()) + (html_table(failures, index=False) if notes else "")


def mean_and_error(samples: Any) -> tuple[Any, Any]:
    """The mean of the rows and its standard error, each NaN where there are too few rows."""
    unknown = np.full(samples.shape[1:], math.nan)
    mean = samples.mean(axis=0) if len(samples) else unknown
    error = samples.std(axis=0, ddof=1) / math.sqrt(len(samples)) if len(samples) > 1 else unknown
    return mean, error
