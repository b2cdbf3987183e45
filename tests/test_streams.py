import pickle

import numpy as np
import pytest

import revealedlp as rl
from revealedlp import streams
from revealedlp.inverse_opt import CoRectron


def city_routes(dim, seed):
    return streams.routes(streams.city(4, dim=dim), np.ones(dim), seed=seed)


@pytest.mark.parametrize(
    "stream",
    [
        streams.segments,
        streams.menus,
        streams.skewed,
        streams.budget,
        streams.knapsack,
        streams.drifting,
        city_routes,
    ],
)
def test_a_seed_names_one_stream(stream):
    def regrets(seed):
        return rl.run(CoRectron(4), stream(4, seed=seed), 30).round_regrets.tolist()

    assert regrets(1) == regrets(1) != regrets(2)
    assert np.linalg.norm(stream(4, seed=1).weights) == pytest.approx(1)


def test_the_adversary_charges_twice_the_sine_of_the_error():
    learner = CoRectron(5)
    adversary = streams.adaptive(5, learner)
    rl.run(learner, adversary, 3)
    cosine = adversary.weights @ learner.weights / np.linalg.norm(learner.weights)
    assert rl.run(learner, adversary, 1).regret == pytest.approx(2 * np.sqrt(1 - cosine**2))


def test_routes_skip_unreachable_pairs():
    trips = streams.routes(rl.Network("ab", "bc"), [1, 1])
    ends = {(r.problem.origin, r.problem.destination) for r in rl.play(CoRectron(2), trips, 40)}
    assert ends == {("a", "b"), ("b", "c"), ("a", "c")}


@pytest.mark.parametrize("name", ["segments", "skewed", "knapsack", "drifting", "adaptive", "city"])
def test_a_stream_pickles_in_mid_run(name):
    learner = CoRectron(4)
    make = city_routes if name == "city" else getattr(streams, name)
    stream = make(4, learner, seed=1) if name == "adaptive" else make(4, seed=1)
    rl.run(learner, stream, 3)
    twins = pickle.loads(pickle.dumps((learner, stream)))
    assert rl.run(*twins, 30).regret == rl.run(learner, stream, 30).regret


def test_a_city_too_large_to_build():
    with pytest.raises(rl.TooLargeError, match="links"):
        streams.city(1000)
