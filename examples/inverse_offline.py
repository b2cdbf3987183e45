"""What a log of route choices proves about a commuter, and what it leaves open."""

import math

import numpy as np

import revealedlp as rl
from revealedlp.geometry import PolyhedralCone, circumcenter
from revealedlp.inverse_opt import (
    Incenter,
    MaxMargin,
    knowledge_cone,
    possible_choices,
    worst_regret,
)

rng = np.random.default_rng(4)
costs = np.array([0.5, 0.8, 0.33])  # hidden: per minute, per euro and per minute on foot
prior = PolyhedralCone.nonnegative(3)  # nobody likes any of the three
trips = [rl.Menu(rng.uniform(0, 30, size=(4, 3)), sense="min") for _ in range(60)]
choices = [trip.solve(costs) for trip in trips]
tomorrow = rl.Menu([[20, 3, 10], [10, 11, 8], [28, 0, 2], [25, 9, 15]], sense="min")

print("choices seen | uncertainty | tomorrow's possible routes | best guess, its worst regret")
for seen in (0, 3, 10, 60):
    cone = knowledge_cone(trips[:seen], choices[:seen], prior=prior)
    summary = circumcenter(cone)
    guess = tomorrow.solve(summary.center)
    print(
        f"{seen:12} | {math.degrees(summary.angle):7.1f} deg | "
        f"{possible_choices(cone, tomorrow).tolist()!s:26} | "
        f"route {guess}, {worst_regret(cone, tomorrow, guess):.2f}"
    )


def show(name, weights):
    print(f"{name:>12}: {np.round(weights / np.linalg.norm(weights), 3)}")


print()
show("truth", costs)
show("circumcenter", summary.center)
show("Incenter", Incenter(3, prior=prior).fit(trips, choices).weights)

print("\nOn day 20 the commuter takes the worst route by accident.")
choices[20] = trips[20].solve(-costs)
try:
    circumcenter(knowledge_cone(trips, choices, prior=prior))
except rl.InconsistentDataError as error:
    print(error)
show("MaxMargin", MaxMargin(3, prior=prior).fit(trips, choices).weights)
