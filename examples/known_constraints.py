"""Learn what each member of a club wants, from the decisions of whoever turns up."""

import numpy as np

import revealedlp as rl
from revealedlp.known_constraints import GridAdversary, LearnEllipsoid, group_instance

np.set_printoptions(precision=2, suppress=True)

print("Three members value four features. Each day some of them pick one of 30 options together.")
club = group_instance(4, n_members=3, bits=6, seed=0)
learner = LearnEllipsoid(4, n_members=3)
history = rl.run(learner, club, rounds=4000)

print("Mistakes in each 1,000 days:", history.round_mistakes.reshape(4, -1).sum(axis=1))
print(f"The guarantee allows {learner.mistake_bound(bits=6):,.0f} in all.")
print("The truth is still inside the ellipsoid:", learner.ellipsoid.contains(club.weights))

print("\nDecisions reveal only a direction, so both tables are scaled to length 1.")
print("True objectives, a row a member:")
print(club.weights.reshape(3, 4) / np.linalg.norm(club.weights))
print("Learnt:")
print(learner.objectives / np.linalg.norm(learner.objectives))

learner = LearnEllipsoid(3)
forced = rl.run(learner, GridAdversary(learner, bits=3)).mistakes
print(f"\nOn a 3-bit grid in 3 dimensions, an adversary runs out of mistakes to force at {forced}.")
print(f"The guarantee there is {learner.mistake_bound(bits=3):.0f}.")
