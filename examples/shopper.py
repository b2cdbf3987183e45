"""Learn a shopper's utilities from what they buy, as prices and the budget change."""

import cvxpy as cp
import numpy as np
import pandas as pd

import revealedlp as rl
from revealedlp.geometry import PolyhedralCone
from revealedlp.inverse_opt import BayesPoint

rng = np.random.default_rng(0)
goods = ["bread", "cheese", "coffee", "fruit", "tea", "wine"]
utilities = np.array([0.12, 0.2, 0.25, 0.15, 0.06, 0.22])
weeks = [(rng.uniform(1, 8, len(goods)), rng.uniform(6, 16)) for _ in range(300)]

amounts = cp.Variable(len(goods))
shoppers = {
    "divisible goods": rl.Agent(utilities, (rl.Budget(*week) for week in weeks)),
    "whole goods": rl.Agent(utilities, (rl.Budget(*week, integer=True) for week in weeks)),
    "moody": rl.Agent(utilities, (rl.Budget(*week) for week in weeks), noise=0.02),
    "Cobb-Douglas": rl.Agent(
        utilities,
        (
            rl.ConvexProgram(amounts, [prices @ amounts <= budget], cp.log(amounts), sense="max")
            for prices, budget in weeks[:40]
        ),
    ),
}

learnt = {"true": utilities}
for name, shopper in shoppers.items():
    learner = BayesPoint(len(goods), prior=PolyhedralCone.nonnegative(len(goods)))
    history = rl.run(learner, shopper)
    learnt[name] = learner.weights / learner.weights.sum()
    verdict = "exact" if learner.looks_exact else "noisy"
    print(f"{name:16} {history.mistakes:3} mistakes in {len(history)} weeks; looks {verdict}")

print(f"\nUtilities, scaled to add up to 1:\n{pd.DataFrame(learnt, index=goods).round(3)}")
