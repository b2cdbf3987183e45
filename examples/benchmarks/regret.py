"""BayesPoint, untuned, against every published online learner, tuned.

Each rival is tuned on each stream and on the first 20 of the very seeds that are reported, which
favours it. The best rival is the best of those four and of the two cone learners with our
improvements off. The script ends with the real choices and the batch fits.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import invopt_families
import numpy as np
import pandas as pd
import real_choices
from joblib import Parallel, delayed
from report import heading, parser, row, verdict

import revealedlp as rl
from revealedlp import inverse_opt, streams
from revealedlp.geometry import PolyhedralCone

TUNED = {
    "GradientDescent": ("step", [0.03, 0.1, 0.3, 1, 3]),
    "MultiplicativeWeights": ("step", [0.03, 0.1, 0.3, 1, 3]),
    "OnlineNewton": ("step", [1, 10, 30, 100, 300]),
    "CoRectron": ("regularization", [0.003, 0.03, 0.1, 0.3, 1, 3]),
}
CONES = ["EllipsoidalCones", "ProjectedCones"]
TUNING_SEEDS = 20


class Stream(NamedTuple):
    name: str
    kind: str
    dim: int
    rounds: int
    seeds: int
    make: Callable  # takes dim and seed
    prior: PolyhedralCone | None = None


def all_streams(folder):
    yield Stream("segments", "exact", 2, 10_000, 200, streams.segments)
    yield Stream("segments", "exact", 20, 10_000, 10, streams.segments)
    yield Stream("segments", "exact", 200, 10_000, 4, streams.segments)
    yield Stream("menus", "exact", 10, 2000, 20, streams.menus)
    yield Stream("menus", "exact", 50, 2000, 10, streams.menus)
    yield Stream("skewed", "exact", 10, 2000, 20, streams.skewed)
    yield Stream("budget", "exact", 10, 1000, 10, streams.budget)
    yield Stream("budget", "exact", 50, 1000, 6, streams.budget)
    yield Stream("knapsack", "exact", 12, 500, 10, streams.knapsack)
    if folder is not None:
        links = pd.read_csv(folder / "networks" / "SiouxFalls_flow.tntp", sep=r"\s+").to_numpy()
        trips = partial(sioux_falls, links)
        yield Stream("routes", "exact", 76, 600, 6, trips, PolyhedralCone.nonnegative(76))
    for noise in (0.03, 0.2):
        yield Stream(f"noise {noise}", "noisy", 10, 2000, 10, partial(streams.menus, noise=noise))
    yield Stream("slips", "noisy", 10, 2000, 10, partial(streams.menus, slips=0.05))
    yield Stream("drift", "drifting", 10, 2000, 10, streams.drifting)
    yield Stream("adaptive", "adaptive", 5, 2000, 40, streams.adaptive)
    yield Stream("adaptive", "adaptive", 20, 2000, 10, streams.adaptive)


def sioux_falls(links, dim, seed):
    return streams.routes(rl.Network(links[:, 0], links[:, 1]), links[:, 3], seed=seed)


class Clipped:
    """Gives a learner that takes no prior the benefit of one: its guesses are clipped to it."""

    def __init__(self, learner, prior):
        self.learner, self.prior = learner, prior

    def restricted(self, problem):
        return rl.Oracle(problem.solve, problem.dim, sense=problem.sense, domain=self.prior)

    def predict(self, problem):
        self.posed = self.restricted(problem)
        return self.learner.predict(self.posed)

    def update(self, problem, action):
        self.learner.update(self.posed, action)


def play(stream, name, options, seed):
    """The regret and the seconds of one run. Refusing the data counts as infinite regret."""
    options, start = dict(options), time.process_time()
    clipped = options.pop("clipped", False)
    if name not in TUNED:
        options["prior"] = stream.prior
    learner = getattr(inverse_opt, name)(stream.dim, **options)
    arguments = (stream.dim, learner) if stream.kind == "adaptive" else (stream.dim,)
    environment = stream.make(*arguments, seed=seed)
    try:
        player = Clipped(learner, stream.prior) if clipped else learner
        regret = rl.run(player, environment, stream.rounds, progress=False).regret
    except rl.InconsistentDataError:
        regret = np.inf
    return regret, time.process_time() - start


def measure(stream, seeds, parallel):
    """Regrets and seconds by seed, for each column of the table."""

    def runs(name, options, seeds=seeds):
        return np.array(parallel(delayed(play)(stream, name, options, seed) for seed in seeds)).T

    def tuned(name, settings):
        trials = [runs(name, options, seeds[:TUNING_SEEDS]) for options in settings]
        best = np.argmin([regrets.mean() for regrets, _ in trials])
        rest = runs(name, settings[best], seeds[TUNING_SEEDS:]).reshape(2, -1)
        return np.hstack([trials[best], rest])

    results = {"BayesPoint": runs("BayesPoint", {})}
    clipping = {False, stream.prior is not None}
    for name, (option, values) in TUNED.items():
        results[name] = tuned(name, [{option: v, "clipped": c} for v in values for c in clipping])
    for name in CONES:
        results[name] = runs(name, {"published": True})
        results[f"{name}, replay"] = runs(name, {})
    results["Incenter"] = tuned("Incenter", [{"rescale": True}, {"rescale": False}])
    return results


def mean(result):
    return "refuses" if np.isinf(result[0]).any() else f"{result[0].mean():.3g}"


def target(kind, ratio):
    limit = {"exact": 0.55, "noisy": 0.5, "adaptive": 1}.get(kind)
    return "none" if limit is None else verdict(limit, ratio <= limit)


def stream_tables(chosen, first_seed, jobs):
    rivals = [*TUNED, *CONES]
    others = [*(f"{name}, replay" for name in CONES), "Incenter"]
    heading(
        "Mean regret",
        "stream",
        "d",
        "rounds x seeds",
        "BayesPoint",
        "ratio to best rival",
        "target",
        *rivals,
        *others,
    )
    exact_ratios, paired = [], []
    with Parallel(jobs) as parallel:
        for stream in chosen:
            results = measure(stream, range(first_seed, first_seed + stream.seeds), parallel)
            ours = results["BayesPoint"]
            ratio = ours[0].mean() / min(results[name][0].mean() for name in rivals)
            cells = mean(ours), f"{ratio:.2f}", target(stream.kind, ratio)
            size = f"{stream.rounds:,} x {stream.seeds}"
            row(stream.name, stream.dim, size, *cells, *(mean(results[n]) for n in rivals + others))
            if stream.kind == "exact":
                exact_ratios.append(ratio)
            if stream.name in ("segments", "menus") and stream.dim >= 10:
                paired.append((stream, ours, results["Incenter"]))
    overall = np.exp(np.mean(np.log(exact_ratios)))
    print(f"\nGeometric mean on exact streams: {overall:.2f} ({verdict(0.4, overall <= 0.4)}).")

    heading(
        "Against Incenter, refitted on all cuts",
        "stream",
        "d",
        "BayesPoint's regret minus Incenter's",
        "target",
        "BayesPoint (s)",
        "Incenter (s)",
    )
    for stream, ours, theirs in paired:
        gaps = ours[0] - theirs[0]
        error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        met = verdict("at most 2 s.e.", gaps.mean() <= 2 * error)
        seconds = (f"{result[1].mean():.2f}" for result in (ours, theirs))
        row(stream.name, stream.dim, f"{gaps.mean():+.2f} ± {error:.2f}", met, *seconds)


def main():
    command_line = parser(__doc__)
    command_line.add_argument("--first-seed", type=int, default=6000)
    command_line.add_argument("--jobs", type=int, default=-1)
    command_line.add_argument("--only", nargs="+", help="the names of the streams to run")
    arguments = command_line.parse_args()
    if arguments.folder is None:
        print("Routes and four of the real choice sets are skipped: they need the data folder.")
    chosen = [s for s in all_streams(arguments.folder) if s.name in (arguments.only or [s.name])]
    if arguments.quick:
        chosen = [stream._replace(rounds=20, seeds=2) for stream in chosen if stream.dim <= 10]
    stream_tables(chosen, arguments.first_seed, 1 if arguments.quick else arguments.jobs)
    if arguments.only is None:
        real_choices.online_table(arguments.folder, arguments.first_seed)
        if arguments.folder is not None:
            invopt_families.stored_table(arguments.folder)


if __name__ == "__main__":
    main()
