"""Compare four learners on the same random menus, and draw their regret.

Usage: python examples/compare_learners.py [PICTURE]   (by default, a temporary file)
"""

import sys
import tempfile
from functools import partial

import revealedlp as rl
from revealedlp import inverse_opt, plot

names = ["GradientDescent", "CoRectron", "EllipsoidalCones", "BayesPoint"]
learners = {name: partial(getattr(inverse_opt, name), 10) for name in names}
result = rl.compare(learners, partial(rl.streams.menus, 10), rounds=1000, seeds=5)
print(result)

ax = plot.regret(result)
ax.set_title("Random menus, 10 features, default settings: mean ± standard error", size="medium")
path = sys.argv[1] if len(sys.argv) > 1 else f"{tempfile.mkdtemp()}/regret.png"
ax.figure.savefig(path, dpi=110)
print(f"The picture is in {path}")
