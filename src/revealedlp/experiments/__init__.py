"""Compare learners on identical streams, and score one on held-out decisions."""

from revealedlp.experiments.comparison import Comparison, Run
from revealedlp.experiments.evaluation import Evaluation, evaluate
from revealedlp.experiments.runner import compare

__all__ = ["Comparison", "Evaluation", "Run", "compare", "evaluate"]
