"""The record of a run."""

import math
from array import array
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from revealedlp._arrays import Mask, Vector
from revealedlp.online.display import html_table

if TYPE_CHECKING:
    import pandas as pd


class Round(NamedTuple):
    """One round in full. ``number`` counts from 1."""

    number: int
    problem: Any
    prediction: Any
    action: Any
    mistake: bool
    regret: float | None


class History:
    """The mistakes and regret of each round, in ten bytes a round.

    Problems and actions are not kept: :func:`~revealedlp.play` yields those.
    """

    def __init__(self) -> None:
        self._mistakes = array("b")
        self._abstentions = array("b")
        self._regrets = array("d")

    def append(self, played: Round) -> None:
        """Record one more round."""
        self._regrets.append(math.nan if played.regret is None else played.regret)
        self._abstentions.append(played.prediction is None)
        self._mistakes.append(played.mistake)

    def __len__(self) -> int:
        return len(self._mistakes)

    @property
    def round_mistakes(self) -> Mask:
        """Whether each round was a mistake."""
        return np.array(self._mistakes, dtype=bool)

    @property
    def round_regrets(self) -> Vector:
        """Each round's regret, NaN where it is unknown."""
        return np.array(self._regrets[: len(self)])

    @property
    def mistakes(self) -> int:
        """The number of mistakes, abstentions included."""
        return self._mistakes.count(True)

    @property
    def accuracy(self) -> float:
        """The share of rounds without a mistake, NaN if there were none."""
        return 1 - self.mistakes / len(self) if len(self) else math.nan

    @property
    def regret(self) -> float | None:
        """The total regret, or None if any round's is unknown."""
        total = float(self.round_regrets.sum())
        return None if math.isnan(total) else total

    def to_frame(self) -> "pd.DataFrame":
        """One row a round, with running totals. Unknown regret is NaN."""
        import pandas as pd

        mistakes, regrets = self.round_mistakes, self.round_regrets
        return pd.DataFrame(
            {
                "round": np.arange(1, len(self) + 1),
                "mistake": mistakes,
                "abstained": np.array(self._abstentions[: len(self)], dtype=bool),
                "regret": regrets,
                "cumulative_mistakes": mistakes.cumsum(),
                "cumulative_regret": regrets.cumsum(),
            }
        )

    def __repr__(self) -> str:
        regret = "None" if self.regret is None else f"{self.regret:.4g}"
        return f"History(rounds={len(self)}, mistakes={self.mistakes}, regret={regret})"

    def _repr_html_(self) -> str:
        import pandas as pd

        totals = {
            "rounds": len(self),
            "mistakes": self.mistakes,
            "abstentions": self._abstentions.count(True),
            "accuracy": self.accuracy,
            "regret": "unknown" if self.regret is None else self.regret,
        }
        return html_table(pd.DataFrame([totals]), index=False)
