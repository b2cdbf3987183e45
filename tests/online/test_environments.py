import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import norm

import revealedlp as rl


def actions(agent, rounds):
    return [agent.reveal(None).action for _ in range(rounds) if agent.pose()]


def test_a_tie_is_a_mistake_without_regret_and_a_copy_is_no_mistake():
    agent = rl.Agent([1, 1], [rl.Menu([[1, 0], [0, 1], [1, 0]])] * 2)
    assert [agent.reveal(row) for row in (1, 2) if agent.pose()] == [(0, True, 0), (0, False, 0)]


def test_regret_is_against_the_noiseless_optimum_in_the_given_units():
    agent = rl.Agent([10.0], itertools.repeat(rl.Menu([[2], [1]], sense="min")), noise=50)
    outcomes = [agent.reveal(0) for _ in range(20) if agent.pose()]
    assert {outcome.regret for outcome in outcomes} == {10.0}
    assert {outcome.mistake for outcome in outcomes} == {True, False}


def test_noise_is_on_each_row_of_a_menu_and_on_each_weight_elsewhere():
    on_menu = rl.Agent([1.0], itertools.repeat(rl.Menu([[0], [1]])), noise=1)
    assert np.mean(actions(on_menu, 4000)) == pytest.approx(norm.cdf(2**-0.5), abs=0.025)
    on_budget = rl.Agent([1.0], itertools.repeat(rl.Budget([1], 1)), noise=1)
    assert np.mean(actions(on_budget, 4000)) == pytest.approx(norm.cdf(1), abs=0.025)


def test_a_slip_is_a_uniform_choice():
    agent = rl.Agent([1.0], itertools.repeat(rl.Menu([[0], [1], [2], [9]])), slips=0.4)
    assert np.bincount(actions(agent, 4000)) / 4000 == pytest.approx(
        [0.1, 0.1, 0.1, 0.7], abs=0.025
    )


def test_noise_that_makes_a_problem_unbounded_still_gives_feasible_actions():
    route = rl.streams.city(3).route((0, 0), (2, 2))
    agent = rl.Agent(np.ones(route.dim), itertools.repeat(route), noise=2)
    assert len({route.validate(action).tobytes() for action in actions(agent, 20)}) > 1


def test_an_infeasible_prediction_is_refused_and_the_round_stays_open():
    agent = rl.Agent([1, 1], [rl.Budget([1, 2], 1)])
    problem = agent.pose()
    with pytest.raises(rl.InputError, match="prediction"):
        agent.reveal([1, 1])
    assert agent.pose() is problem


def test_replay():
    logged = np.array([[1.0, 0.0], [1.0, 0.0]])
    replay = rl.Replay([rl.Budget([1, 1], 1)] * 2, logged)
    logged[:] = 0
    outcomes = [replay.reveal(bundle) for bundle in ([0.9999996, 0], [0, 1]) if replay.pose()]
    assert [(outcome.mistake, outcome.regret) for outcome in outcomes] == [
        (False, None),
        (True, None),
    ]
    assert replay.pose() is None
    with pytest.raises(rl.InputError, match="pose"):
        replay.reveal(None)
    with pytest.raises(rl.InputError, match="1 problems but 2 actions"):
        rl.Replay([rl.Menu([[1]])], [0, 0])


@pytest.mark.parametrize("table", [pd.DataFrame, sparse.csr_array])
def test_a_table_of_actions_is_read_by_rows(table):
    replay = rl.Replay([rl.Budget([1, 1], 1)] * 2, table([[0, 1], [0, 1]]))
    replay.pose()
    assert replay.reveal(None).action.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("actions", "message"),
    [({0: 1, 1: 1}, "not a dict"), (itertools.repeat(0), "2 problems but more actions")],
)
def test_actions_that_cannot_be_paired(actions, message):
    with pytest.raises(rl.InputError, match=message):
        rl.Replay([rl.Menu([[0], [1]])] * 2, actions)


def test_a_replay_refuses_an_action_outside_its_set():
    replay = rl.Replay([rl.Budget([1, 1], 1)], [[1, 1]])
    replay.pose()
    with pytest.raises(rl.InputError, match="over the budget"):
        replay.reveal([0, 0])
