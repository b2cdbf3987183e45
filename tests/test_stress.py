"""Hostile input gets a right answer or one of our own errors, and never half updates a learner."""

import contextlib
import copy
import itertools
import pickle
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.optimize import linprog

import revealedlp as rl
from revealedlp.geometry import PolyhedralCone, RevolutionCone
from revealedlp.inverse_opt import BayesPoint

JUNK = [
    *(None, "", "12", b"12", True, -1, 0, 1, 2, 0.5, 1j, np.nan, np.inf, 10**12, 10**400, 1e300),
    *(5e-324, object(), {}, {0: 1, 1: 2}, {1, 2}, range(2), len, pd.NA, Decimal("NaN")),
    *([], [[]], [0], [0, 0], [1, 2], [[1, 2]], [[1], [1, 2]], [None, 1], ["1", "2"], [1, 1j]),
    *([np.nan, 1], [np.inf, 1], [-np.inf, np.inf], [1e100, -1e100], [5e-324, 1e-310], [10**400, 1]),
    *([[np.nan, 1], [1, 1]], [[1e100, 5e-324], [-1e100, 1e-300]], [Fraction(1, 3), Decimal(1)]),
    *(np.zeros((0, 2)), np.zeros((2, 0)), np.zeros((2, 2)), np.ones((2, 2, 2)), np.array(1)),
    *(np.float16(1), np.uint8(2), np.True_, np.ones(2, "f2"), np.full(2, 255, "u1")),
    *(np.array([1, np.complex128(1j)], object), np.full(2, np.finfo(np.longdouble).max)),
    *(np.zeros(2, "M8[D]"), np.timedelta64(1, "D"), np.zeros(2, "f8,f8")),
    *(np.ma.array([1, 1], mask=[0, 1]), pd.DataFrame([[1, 0], [0, 1]], dtype="boolean")),
    *(pd.Series([1, None], dtype="Int64"), pd.Series([1, 0], dtype="category"), pd.DataFrame()),
    *(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), np.array(["1", 2], object)),
    *(sparse.eye_array(2), sparse.coo_array(np.ones(2)), sparse.csr_array([[1j, 0], [0, 1]])),
    *(sparse.csr_array([[np.nan, 0], [0, 1]]), sparse.csr_array((2, 2)), sparse.csr_array((0, 2))),
    *(np.broadcast_to(1.0, (6000, 5000)), sparse.coo_array((2, 10**12))),
    *(PolyhedralCone([[1, 0], [-1, 0], [0, 1], [0, -1]]), RevolutionCone([1, 1], 0)),
]  # fmt: skip
MENU, X = rl.Menu([[1, 0], [0, 1]]), cp.Variable(2)
SQUARE = [[1.0, 2.0], [3.0, 1.0]]


def route(tails, heads, features, origin, destination, tol):
    return rl.Network(tails, heads, features, tol=tol).route(origin, destination)


SETS = {
    rl.Menu: {"features": SQUARE, "sense": "min", "tol": 1e-6},
    rl.Budget: {"prices": [1, 2], "budget": 2, "integer": False, "features": SQUARE, "tol": 1e-6},
    rl.LinearProgram: {
        **{"A_ub": SQUARE, "b_ub": [4, 6], "A_eq": [[1, -1], [2, -2]], "b_eq": [0, 0]},
        **{"sense": "max", "bounds": (0, 3), "integrality": None, "features": None, "tol": 1e-6},
    },
    route: {
        **{"tails": [0, 1], "heads": [1, 0], "features": SQUARE},
        **{"origin": 0, "destination": 1, "tol": 1e-6},
    },
    rl.ConvexProgram: {
        **{"variable": X, "constraints": [X >= 0, X <= 1], "features": None},
        **{"sense": "max", "tol": None},
    },
    rl.Oracle: {
        **{"solve": np.sign, "dim": 2, "sense": "max"},
        **{"features": None, "domain": None, "tol": 1e-6},
    },
    rl.Group: {"action_set": MENU, "present": [True]},
}
ENVIRONMENTS = {
    rl.Agent: {"weights": [1, 2], "problems": [MENU] * 2, "noise": 0.1, "slips": 0.1, "seed": 0},
    rl.Replay: {"problems": [MENU] * 2, "actions": [0, 1], "tol": 1e-6},
    rl.streams.segments: {"dim": 2, "seed": 0},
    rl.streams.menus: {"dim": 2, "alternatives": 3, "noise": 0.1, "slips": 0.1, "seed": 0},
    rl.streams.skewed: {"dim": 2, "alternatives": 3, "seed": 0},
    rl.streams.budget: {"dim": 2, "integer": False, "noise": 0.1, "seed": 0},
    rl.streams.knapsack: {"dim": 2, "noise": 0.1, "seed": 0},
    rl.streams.drifting: {"dim": 2, "speed": 0.1, "alternatives": 3, "seed": 0},
    rl.streams.adaptive: {"dim": 2, "learner": BayesPoint(2), "seed": 0},
    rl.streams.routes: {"network": rl.streams.city(2, dim=2), "weights": [1, 2], "noise": 0.1},
}


def each_argument(table):
    cases = [(make, name) for make, good in table.items() for name in good]
    return pytest.mark.parametrize(("make", "name"), cases)


def survives_junk(attempt):
    """Try each piece of junk. Only our errors may come out, and some junk must be refused."""
    refused, escaped = 0, []
    for junk in JUNK:
        try:
            attempt(junk)
        except rl.RevealedLPError:
            refused += 1
        except Exception as error:
            escaped.append(f"{junk!r:.60}: {error!r:.150}")
    assert not escaped, "\n".join(escaped)
    assert refused


def exercise(problem):
    """Put a set through everything that a run asks of it."""
    learner = BayesPoint(problem.dim)
    history = rl.run(learner, rl.Agent(np.ones(problem.dim), [problem] * 2))
    assert np.isfinite([history.regret, *learner.weights]).all()


@each_argument(SETS)
def test_junk_given_to_an_action_set(make, name):
    survives_junk(lambda junk: exercise(make(**SETS[make] | {name: junk})))


@each_argument(ENVIRONMENTS)
def test_junk_given_to_an_environment(make, name):
    def attempt(junk):
        learner = BayesPoint(2)
        rl.run(learner, make(**ENVIRONMENTS[make] | {name: junk}), 2)
        assert np.isfinite(learner.weights).all()

    survives_junk(attempt)


@pytest.mark.parametrize("make", SETS)
def test_junk_given_to_a_method(make):
    problem = make(**SETS[make])
    action = problem.solve([1, 2])
    for method in (problem.solve, problem.features, problem.cuts, problem.nearby_cuts):
        survives_junk(method)
    survives_junk(lambda junk: problem.same(action, junk))
    survives_junk(lambda junk: problem.cut(junk, action))
    survives_junk(lambda junk: problem.cuts(action, limit=junk))


@pytest.mark.parametrize(
    "attempt",
    [
        lambda junk: rl.run(junk, rl.streams.menus(2), 1),
        lambda junk: rl.run(BayesPoint(2), junk, 1),
        lambda junk: list(rl.play(BayesPoint(2), rl.Replay([MENU], [0]), junk)),
        lambda junk: rl.run(BayesPoint(2), rl.Replay([MENU], [0]), progress=junk),
        lambda junk: rl.run(BayesPoint(2), rl.Replay([junk], [0])),
        lambda junk: rl.run(BayesPoint(2), rl.Replay([MENU], [junk])),
        lambda junk: rl.run(BayesPoint(2), rl.Agent([1, 2], [junk])),
        lambda junk: rl.Oracle(lambda weights: junk, 2, sense="max").solve([1, 2]),
        lambda junk: rl.Oracle(np.sign, 2, sense="max", features=lambda x: junk).solve([1, 2]),
        lambda junk: rl.LinearProgram.read(junk),
        lambda junk: rl.Network.from_networkx(junk),
        lambda junk: rl.Network([0], [1]).route(0, 1).action(junk),
        lambda junk: rl.streams.city(junk),
        lambda junk: rl.streams.city(2, dim=junk),
        lambda junk: BayesPoint(junk),
        lambda junk: BayesPoint(2, seed=junk).update(MENU, 1),
        lambda junk: BayesPoint(2, prior=junk).update(MENU, 1),
        lambda junk: BayesPoint(2).predict(junk),
        lambda junk: BayesPoint(2).probabilities(junk),
        lambda junk: BayesPoint(2).fit(junk, [0, 1]),
        lambda junk: BayesPoint(2).fit([MENU] * 2, junk),
    ],
)
def test_junk_given_to_anything_else(attempt):
    survives_junk(attempt)


@pytest.mark.parametrize("make", SETS)
def test_a_refused_update_changes_nothing(make):
    problem, learner = make(**SETS[make]), BayesPoint(2)
    learner.update(MENU, 1)

    def attempt(junk):
        before = pickle.dumps(learner)
        try:
            learner.update(problem, junk)
        except rl.RevealedLPError:
            assert pickle.dumps(learner) == before
            raise

    survives_junk(attempt)


SMALL = st.integers(-2, 2).map(float)  # ties and degenerate vertices
UNITS = st.sampled_from([1.0, 1e-9, 1e-4, 1e4, 1e9])
WILD = st.builds(lambda digit, unit: digit * unit, SMALL, UNITS)


@st.composite
def tables(draw, rows, columns):
    """Entries of every size, or small whole numbers in columns of every size."""
    if draw(st.booleans()):
        return draw(arrays(float, (rows, columns), elements=WILD, fill=st.nothing()))
    digits = draw(arrays(float, (rows, columns), elements=SMALL, fill=st.nothing()))
    return digits * draw(arrays(float, columns, elements=UNITS))


@st.composite
def action_sets(draw, dim):
    size, sense = draw(st.integers(1, 4)), draw(st.sampled_from(["max", "min"]))
    features, integer = draw(tables(size, dim)), draw(st.booleans())
    kind = draw(st.sampled_from(["menu", "budget", "program", "route", "oracle"]))
    if kind == "menu":
        return rl.Menu(features, sense=sense)
    if kind == "budget":
        prices = np.abs(draw(tables(1, size))[0])
        return rl.Budget(prices, abs(draw(WILD)), integer=integer, features=features)
    if kind == "program":
        rows = draw(arrays(float, (2, size), elements=SMALL))
        options = {"bounds": (0, draw(st.sampled_from([1, None]))), "integrality": integer}
        return rl.LinearProgram(rows, [1, 2], sense=sense, features=features, **options)
    if kind == "route":
        tails, heads = draw(arrays(int, (2, size), elements=st.integers(0, 2)))
        return rl.Network(tails, heads, features).route(tails[0], heads[0])
    return rl.Oracle(lambda weights: features[(features @ weights).argmax()], dim, sense="max")


@settings(max_examples=120)
@given(st.data(), st.integers(1, 3), st.booleans())
def test_bayes_point_stays_sound_whatever_the_agent_does(data, dim, with_prior):
    learner = BayesPoint(dim, prior=PolyhedralCone.nonnegative(dim) if with_prior else None)
    pool = data.draw(st.lists(action_sets(dim), min_size=1, max_size=3))
    tastes = data.draw(tables(data.draw(st.integers(1, 3)), dim))
    problems, actions = [], []
    for problem, weights in itertools.product(pool, tastes):
        with contextlib.suppress(rl.UnboundedError):
            actions.append(problem.solve(weights))
            problems.append(problem)
    for problem, action in zip(problems * 3, actions * 3, strict=True):
        learner.update(problem, action)
    for trained in (learner, copy.copy(learner).fit(problems, actions)):
        assert np.isfinite([trained.weights, *trained.covariance]).all()
        assert (trained.covariance.diagonal() >= 0).all()
        chances = trained.probabilities(rl.Menu(tastes))
        assert chances.min() >= 0
        assert chances.sum() == pytest.approx(1)
        for problem in pool:
            problem.validate(trained.predict(problem))


def exact_value(weights, features):
    return sum(Fraction(w) * Fraction(f) for w, f in zip(weights, features, strict=True))


@given(st.integers(1, 4).flatmap(lambda rows: tables(rows, 2)), st.data())
def test_menus_tell_apart_rows_that_differ(rows, data):
    rows = rows.round(4)
    menu, chosen = rl.Menu(rows), data.draw(st.integers(0, len(rows) - 1))
    for other, row in enumerate(rows):
        if np.abs(rows[chosen] - row).max() >= 1:
            assert not menu.same(chosen, other)
            assert menu.cut(chosen, other) == pytest.approx(rows[chosen] - row, abs=1e-4)


@settings(max_examples=100)
@given(st.integers(1, 6).flatmap(lambda goods: tables(2, goods)), WILD)
def test_knapsacks_match_brute_force(table, money):
    prices, values, money = np.abs(table[0]), table[1], abs(money)
    bundles = itertools.product([0, 1], repeat=len(prices))
    best = max(exact_value(values, x) for x in bundles if exact_value(prices, x) <= money)
    bundle = rl.Budget(prices, money, integer=True).solve(values)
    assert prices @ bundle <= money * (1 + 1e-11)
    assert values @ bundle >= best * (1 - 1e-11)


@settings(max_examples=150)
@given(arrays(float, (5, 4), elements=SMALL, fill=st.nothing()), arrays(float, 8, elements=UNITS))
def test_a_program_has_the_same_optimum_in_any_units(table, units):
    matrix, sides, weights = table[1:, 1:], table[1:, 0], table[0, 1:]
    per_row, per_variable, per_objective = units[:4], units[4:7], units[7]
    expected = linprog(weights, matrix, sides, bounds=(-3, 3))
    program = rl.LinearProgram(
        per_row[:, None] * matrix / per_variable,
        per_row * sides,
        sense="min",
        bounds=np.outer(per_variable, [-3, 3]),
    )
    costs = per_objective * weights / per_variable
    if expected.status == 2:
        with pytest.raises(rl.InfeasibleError):
            program.solve(costs)
        return
    optimum = program.validate(program.solve(costs))
    assert weights @ (optimum / per_variable) == pytest.approx(expected.fun, abs=1e-6)
    assert (program.cuts(optimum) @ costs >= -1e-6 * per_objective).all()


@settings(max_examples=100)
@given(arrays(int, (2, 6), elements=st.integers(0, 3)), arrays(float, 6, elements=SMALL), UNITS)
def test_routes_match_a_flow_program(ends, costs, unit):
    trip = rl.Network(*ends).route(ends[0, 0], ends[1, 0])
    flows = np.eye(4)[ends[1]].T - np.eye(4)[ends[0]].T
    expected = linprog(costs, A_eq=flows, b_eq=flows[:, 0], options={"presolve": False})
    if expected.status == 0:
        assert costs @ trip.validate(trip.solve(costs * unit)) == pytest.approx(expected.fun)
        return
    with pytest.raises(rl.UnboundedError) as caught:
        trip.solve(costs * unit)
    assert costs @ caught.value.cut < 0
    assert not (flows @ caught.value.ray).any()


@pytest.mark.parametrize("make", [rl.Menu, rl.Budget, rl.LinearProgram, route])
def test_a_copy_is_as_immutable_as_the_original(make):
    original = make(**SETS[make])
    for twin in (copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
        assert np.array_equal(twin.solve([1, 2]), original.solve([1, 2]))
        assert not any(a.flags.writeable for a in vars(twin).values() if isinstance(a, np.ndarray))


@pytest.mark.parametrize("make", SETS)
def test_arrays_may_change_after_they_are_passed(make):
    passed = {
        name: np.array(value) if isinstance(value, list) and name != "constraints" else value
        for name, value in SETS[make].items()
    }
    problem, untouched = make(**passed), make(**SETS[make])
    for value in passed.values():
        if isinstance(value, np.ndarray):
            value[:] = 0
    action = untouched.solve([1, 2])
    assert np.array_equal(problem.solve([1, 2]), action)
    assert np.array_equal(problem.features(action), untouched.features(action))


def test_an_environment_must_reveal_an_outcome():
    environment = SimpleNamespace(pose=lambda: MENU, reveal=lambda prediction: 0)
    with pytest.raises(rl.InputError, match="Outcome"):
        rl.run(BayesPoint(2), environment)
