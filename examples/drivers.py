"""Learn what drivers mind, from the routes that they take.

The drivers are simulated, on a generated city or on a road network in TNTP format.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import revealedlp as rl
from revealedlp.inverse_opt import BayesPoint


def read_tntp(path):
    """A network whose links have a time, a length, a count of 1, and a time on narrow roads."""
    lines = [line.split() for line in path.read_text().splitlines()]
    links = np.array([line[:5] for line in lines if line and line[0].isdigit()], dtype=float)
    tails, heads, capacity, length, minutes = links.T
    narrow = capacity < np.median(capacity)
    features = np.column_stack([minutes, length, np.ones(len(links)), minutes * narrow])
    return rl.Network(tails.astype(int), heads.astype(int), features)


command_line = argparse.ArgumentParser(description=__doc__)
command_line.add_argument("path", nargs="?", type=Path, help="a file such as SiouxFalls_net.tntp")
path = command_line.parse_args().path
network = read_tntp(path) if path else rl.streams.city(15, dim=4)
names = ["time", "distance", "junctions", "narrow roads"]
costs = np.array([1.0, 0.4, 0.2, 0.6]) / network.features.mean(axis=0)

learner = BayesPoint(network.dim)
drivers = rl.streams.routes(network, costs)
print(network)
for first in range(0, 500, 100):
    history = rl.run(learner, drivers, rounds=100)
    print(f"trips {first + 1:3} to {first + 100}: {history.mistakes:2} routes predicted wrongly")

table = pd.DataFrame({"true": costs / costs[0], "learnt": learner.weights / learner.weights[0]})
print(
    f"\nCosts, in units of time:\n{table.set_axis(names).to_string(float_format='{:.4g}'.format)}"
)
