"""Learn to predict real travellers' choices, and then the solutions of a hidden linear program."""

import numpy as np
from statsmodels.datasets import modechoice

import revealedlp as rl
from revealedlp.inverse_opt import BayesPoint

# 210 trips between Sydney, Canberra and Melbourne (Greene and Hensher 1997), a row for each mode.
trips = modechoice.load_pandas().data
trips["mode"] = trips["mode"].map({1: "air", 2: "train", 3: "bus", 4: "car"})
trips = trips.rename(
    columns={"ttme": "minutes waiting", "invc": "dollars", "invt": "minutes moving"}
)
data = rl.choices_from_long(
    trips,
    situation="individual",
    alternative="mode",
    chosen="choice",
    features=["minutes waiting", "dollars", "minutes moving"],
)

learner = BayesPoint(data.dim)
history = rl.run(learner, rl.Replay(data.problems, data.actions))
shares = trips.loc[trips["choice"] == 1, "mode"].value_counts(normalize=True)
print(f"Predicting each of {len(history)} real trips before seeing it:")
print(f"  accuracy of BayesPoint: {history.accuracy:.1%}")
print(f"  accuracy of always guessing the commonest mode ({shares.idxmax()}): {shares.max():.1%}")
# Online, the weights follow the latest travellers. A batch fit describes them all.
learner.fit(data.problems, data.actions)
print(f"\nThe weights of all the trips:\n{data.weights(learner).round(4)}")

# A workshop makes five products from three resources. We see each day's supplies and the plan
# that the manager picks, but never the profits.
rng = np.random.default_rng(0)
profits = np.array([9.0, 7.0, 12.0, 5.0, 8.0])
usual_needs = np.array([[3, 2, 5, 1, 2], [2, 3, 2, 2, 4], [1, 1, 3, 1, 1]])
days = [
    rl.LinearProgram(
        usual_needs * rng.uniform(0.7, 1.3, (3, 5)),
        rng.uniform(40, 100, 3),
        sense="max",
        bounds=(0, 12),
    )
    for _ in range(400)
]

learner = BayesPoint(5)
mistakes = rl.run(learner, rl.Agent(profits, days)).round_mistakes
print("\nPredicting a workshop's production plan, with its profits hidden:")
for first, last in [(1, 25), (26, 50), (51, 100), (101, 200), (201, 400)]:
    count = mistakes[first - 1 : last].sum()
    print(f"  days {first:3} to {last:3}: {count:2} mistakes ({count / (last - first + 1):.0%})")
print("  true profits:            ", profits)
print(
    "  learnt, to the same total:",
    (learner.weights * profits.sum() / learner.weights.sum()).round(1),
)
