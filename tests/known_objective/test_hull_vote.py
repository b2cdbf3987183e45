import numpy as np
import pytest

import revealedlp as rl
from revealedlp.geometry import HalfSpace, Polytope
from revealedlp.known_objective import ConstrainedAgent, HullVote, LearnHull, gaussian_instance


def test_the_majority_wins_and_a_tie_goes_to_the_better_point():
    def vote(levels):
        learner = HullVote([1], n_copies=len(levels))
        learner.fit([HalfSpace([1], level) for level in levels], np.array(levels)[:, None])
        return learner.predict(HalfSpace([1], 5))

    assert vote([1, 3, 1]) == [1]
    assert vote([1, 3, 2]) == [3]
    assert vote([9, 9, 2]) == [2]
    assert vote([9, 9]) is None


def test_the_vote_is_right_only_when_one_pooled_hull_is(record):
    agent = gaussian_instance(3, deep=True)
    log, vote = record(agent, 1500), HullVote(agent.objective)
    voted = rl.run(vote, rl.Replay(*log)).round_mistakes
    pooled = rl.run(LearnHull(agent.objective), rl.Replay(*log)).round_mistakes
    assert (voted >= pooled).all()
    assert pooled.sum() < voted.sum() <= vote.mistake_bound(len(agent.polytope.edges), 1500) < 1500
    assert [voter.rounds for voter in vote.copies] == [500] * 3


def test_no_vote_reaches_the_promised_error(tetrahedron_round):
    """The paper promises an error of delta from 18 ln(1 / delta) copies of 8 |E| rounds each."""
    delta, rng = 1e-6, np.random.default_rng(0)
    levels = rng.uniform(-1, 1, int(np.ceil(18 * np.log(1 / delta))) * 48)
    # All the copies together know each of the two edges only between its extreme observations.
    gaps = [(-1, levels.min()), (levels[levels < 0].max(), 0), (0, levels[levels > 0].min())]
    error = sum(high - low for low, high in gaps) / 2
    assert 10 * delta < error <= 2 * 6 / (len(levels) + 1)

    tetrahedron = Polytope([[0, 0, -1], [0, 0, 0], [1, 0, 0], [1, 1, 1]])
    extremes = [level for gap in gaps for level in gap if level not in (-1, 0)] + [levels.max()]
    pooled = LearnHull([0, 0, 1])
    rl.run(pooled, ConstrainedAgent([0, 0, 1], tetrahedron, map(tetrahedron_round, extremes)))
    inside_gaps = [tetrahedron_round((low + high) / 2) for low, high in gaps]
    assert rl.run(pooled, ConstrainedAgent([0, 0, 1], tetrahedron, inside_gaps)).mistakes == 3


def test_the_number_of_copies_is_checked():
    with pytest.raises(rl.InputError, match="n_copies"):
        HullVote([1], n_copies=0)
    with pytest.raises(rl.TooLargeError):
        HullVote([1], n_copies=10**9)
