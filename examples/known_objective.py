"""Predict a producer's plan from its profits alone, while its capacities stay hidden.

Each day the producer faces a new budget, which we see, and then makes the most profitable plan.
"""

import revealedlp as rl
from revealedlp.known_objective import (
    LearnCut,
    LearnEdge,
    LearnHull,
    PrecisionAdversary,
    dyadic_instance,
    packing_instance,
)

DAYS = 500

print(f"A producer of 6 goods with hidden capacities, watched for {DAYS} days.")
profits = packing_instance(6).objective
for learner in (LearnEdge(profits, bound=500), LearnHull(profits), LearnCut(profits)):
    history = rl.run(learner, packing_instance(6), DAYS)
    recent = history.round_mistakes[-100:].sum()
    name = type(learner).__name__
    print(f"  {name:<9} made {history.mistakes:3} mistakes, {recent:2} in the last 100 days")

print("\nLearnEdge in exact fractions, on a tetrahedron whose vertices need 4 bits.")
agent = dyadic_instance(3, bits=4)
learner = LearnEdge(agent.objective, bits=4)
history = rl.run(learner, agent, DAYS)
print(f"  {history.mistakes} mistakes, and the guarantee is {learner.mistake_bound(n_edges=6):.0f}")
print(
    "  rules fired:", ", ".join(f"{rule} x{n}" for rule, n in sorted(learner.rule_counts.items()))
)
for edge in learner.edges:
    start, end = (", ".join(f"{float(x):6.3f}" for x in p) for p in edge.segment(edge.feasible))
    open_ends = sum(not gap.is_empty for gap in edge.questionable)
    print(f"  feasible from ({start}) to ({end}), ends still in doubt: {open_ends}")

print("\nNo learner escapes an adversary that may use more and more precise vertices.")
adversary = PrecisionAdversary(bits=40)
history = rl.run(LearnCut(adversary.objective), adversary)
print(f"  LearnCut made {history.mistakes} mistakes in {len(history)} rounds")
