"""Draw what the learners know: weights, mistakes, polytopes, ellipsoids and cones.

Usage: python examples/pictures.py [FOLDER]   (by default, a temporary one)
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib import pyplot as plt
from statsmodels.datasets import modechoice

import revealedlp as rl
from revealedlp import plot
from revealedlp.geometry import PolyhedralCone
from revealedlp.inverse_opt import BayesPoint, EllipsoidalCones, knowledge_cone
from revealedlp.known_constraints import LearnEllipsoid
from revealedlp.known_objective import LearnCut, LearnEdge, LearnHull, gaussian_instance


def panels(*rows):
    """A figure with one panel for each dimension listed, row by row."""
    columns = len(rows[0])
    figure = plt.figure(figsize=(4.2 * columns, 3.9 * len(rows)), layout="constrained")
    return figure, [
        figure.add_subplot(len(rows), columns, place, projection="3d" if dim == 3 else None)
        for place, dim in enumerate(np.ravel(rows), 1)
    ]


def weights():
    trips = modechoice.load_pandas().data
    trips["mode"] = trips["mode"].map({1: "air", 2: "train", 3: "bus", 4: "car"})
    trips = trips.assign(waiting=trips.ttme / 60, travelling=trips.invt / 60, cost=trips.invc / 100)
    features = ["waiting", "travelling", "cost"]
    data = rl.choices_from_long(trips, "individual", "mode", "choice", features)
    ax = plot.weights(BayesPoint(data.dim).fit(data.problems, data.actions), data)
    ax.set_title("210 real trips, in hours and hundreds of dollars")
    ax.figure.set_size_inches(6.4, 3.2)
    return ax.figure


def mistakes():
    objective, n_edges = gaussian_instance(3).objective, len(gaussian_instance(3).polytope.edges)
    histories = {
        kind.__name__: rl.run(kind(objective), gaussian_instance(3), rounds=400)
        for kind in (LearnHull, LearnEdge, LearnCut)
    }
    bound = {"LearnHull": lambda rounds: LearnHull(objective).mistake_bound(n_edges, rounds)}
    return plot.mistakes(histories, bound=bound).figure


def polytopes():
    figure, axes = panels([2, 2, 2], [3, 3, 3])
    for ax, dim, kind in zip(
        axes, [2, 2, 2, 3, 3, 3], [LearnEdge, LearnHull, LearnCut] * 2, strict=True
    ):
        agent = gaussian_instance(dim, deep=True, seed=1)
        learner = kind(agent.objective)
        history = rl.run(learner, agent, rounds=20 * dim)
        plot.polytope(agent, learner, ax=ax).set_title(f"{kind.__name__}, {len(history)} rounds")
    return figure


def ellipsoids():
    figure, axes = panels([2, 3])
    for ax, dim in zip(axes, [2, 3], strict=True):
        agent, learner = rl.streams.menus(dim, seed=1), LearnEllipsoid(dim)
        sequence = [learner.ellipsoid] + [learner.ellipsoid for _ in rl.play(learner, agent, 100)]
        plot.ellipsoids(sequence, truth=agent.weights, ax=ax)
    return figure


def cones():
    figure, axes = panels([2, 2, 3])
    for ax, dim in zip(axes, [2, 3, 3], strict=True):
        truth, prior = [1.0, 2.0, 1.5][:dim], PolyhedralCone.nonnegative(dim)
        menus = [rl.Menu(rows) for rows in np.random.default_rng(1).normal(size=(dim**2, 5, dim))]
        actions = [menu.solve(truth) for menu in menus]
        learner = EllipsoidalCones(dim, prior=prior).fit(menus, actions)
        plot.cone(knowledge_cone(menus, actions, prior=prior), learner.cone, truth=truth, ax=ax)
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp())
    folder.mkdir(parents=True, exist_ok=True)
    for draw in (weights, mistakes, polytopes, ellipsoids, cones):
        path = folder / f"{draw.__name__}.png"
        draw().savefig(path, dpi=80)
        print(f"Drew {path}")
