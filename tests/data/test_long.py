import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import revealedlp as rl

COLUMNS = {"situation": "trip", "alternative": "mode", "chosen": "took"}


def read(frame, **options):
    return rl.choices_from_long(frame, **{**COLUMNS, "features": ["time", "cost"], **options})


def with_cell(frame, row, column, value):
    changed = frame.astype({column: object})
    changed.at[row, column] = value
    return changed.infer_objects()


def with_empty_rows(frame, blank):
    header, *lines = frame.to_csv(index=False).splitlines()
    return pd.read_csv(
        io.StringIO("\n".join([header, blank, *lines[:4], blank, *lines[4:], blank]))
    )


MESSES = {
    "clean": lambda f: f,
    "interleaved": lambda f: f.iloc[[2, 4, 7, 0, 5, 3, 1, 6]],
    "string ids": lambda f: f.assign(trip="t" + f.trip.astype(str)),
    "float ids": lambda f: f.assign(trip=f.trip / 4),
    "date ids": lambda f: f.assign(trip=pd.to_datetime(f.trip, unit="D")),
    "categorical": lambda f: f.astype("category"),
    "reordered and unused categories": lambda f: f.assign(
        mode=pd.Categorical(f["mode"], ["train", "air", "car", "bus"], ordered=True),
        trip=pd.Categorical(f.trip, [10, 20, 30, 40]),
    ),
    "nullable": lambda f: f.convert_dtypes().astype({"took": "boolean"}),
    "objects": lambda f: f.astype(object),
    "all text": lambda f: f.astype(str),
    "booleans": lambda f: f.assign(took=f.took == 1),
    "yes and no": lambda f: f.assign(took=["no", "YES", "No", " yes", "NO", "n", "False", "Y"]),
    "padded labels": lambda f: with_cell(f, 4, "mode", " car "),
    "empty rows": lambda f: with_empty_rows(f, ",,,,"),
    "rows of spaces": lambda f: with_empty_rows(f, " , , , , "),
    "empty rows among booleans": lambda f: with_empty_rows(f.assign(took=f.took == 1), ",,,,"),
    "repeated index": lambda f: f.set_axis([0] * len(f)),
    "unused junk": lambda f: f.assign(note=[None, [1], "x", 1, 2, 3, 4, 5]),
}


@pytest.mark.parametrize("mess", MESSES)
def test_a_messy_table_reads_like_the_clean_one(long, mess, assert_is_the_three_trips):
    frame = MESSES[mess](long)
    before = frame.copy()
    assert_is_the_three_trips(read(frame))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("mess", ["categorical", "nullable", "objects", "empty rows"])
def test_labels_keep_no_trace_of_their_storage(long, mess):
    pd.testing.assert_series_equal(read(MESSES[mess](long)).choices, read(long).choices)


def test_unavailable_rows_may_hold_anything(long, assert_is_the_three_trips):
    absent = pd.DataFrame(
        {"trip": [10, 20], "mode": ["train", "air"], "took": [None, 0], "time": ["-", np.inf]}
    )
    frame = pd.concat([long.assign(open="Yes"), absent.assign(open="no")])
    assert_is_the_three_trips(read(frame, available="open"))


def test_one_alternative_written_as_number_and_as_text(long):
    data = read(long.assign(mode=[1, 2, 3, "1", "2", 1.0, 2, "3"]))
    assert data.feature_names[2:] == ["constant[2]", "constant[3]"]
    assert data.choices.tolist() == [2, 1, 3]


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [
        (4, "time", np.nan, "'time' has a missing value in situation 10"),
        (4, "time", " ", "'time' has a missing value in situation 10"),
        (4, "time", "12 min", "'time' .*'12 min' in situation 10"),
        (4, "cost", np.inf, "'cost' .*inf in situation 10"),
        (4, "cost", 1 + 2j, "'cost' must hold finite numbers"),
        (4, "cost", 10**400, "'cost' must hold finite numbers.* in situation 10"),
        (3, "took", 0, "'took' marks no choice in situation 10"),
        (6, "took", 1, "'took' marks two or more choices in situation 20"),
        (6, "took", 2, "'took' .* 2 in situation 20"),
        (6, "took", "maybe", "'took' .*'maybe' in situation 20"),
        (6, "took", None, "'took' has a missing value in situation 20"),
        (6, "mode", None, "'mode' has a missing value in situation 20"),
        (6, "mode", "bus", "'mode' repeats 'bus' in situation 20"),
        (6, "mode", "Car", "'Car' and 'car' in column 'mode' look like two spellings"),
        (6, "mode", "\uff43ar.", "two spellings"),
        (6, "mode", ["car"], "'mode' must hold single values"),
        (6, "trip", None, "'trip' has a missing value in the row with index 6"),
        (7, "open", 0, "'took' .*'open' marks as unavailable in situation 20"),
        (6, "open", None, "'open' has a missing value in situation 20"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_cell_is_named(long, row, column, value, message):
    frame = long.assign(open=1).astype({column: object})
    frame.at[row, column] = value
    with pytest.raises(rl.InputError, match=message):
        read(frame, available="open")


@pytest.mark.parametrize("column", ["trip", "mode", "took", "time", "open"])
def test_a_missing_column_is_named(long, column):
    with pytest.raises(rl.InputError, match=f"no column '{column}'"):
        read(long.assign(open=1).drop(columns=column), available="open")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: "trips.csv", {}, "pandas.read_csv"),
        (lambda f: f.iloc[:0], {}, "no rows"),
        (lambda f: f.assign(took=None), {}, "'took' has a missing value in situation 30"),
        (lambda f: pd.concat([f, f.time], axis=1), {}, "2 columns named 'time'"),
        (lambda f: f.assign(time=pd.to_timedelta(f.time, "min")), {}, "'time' must hold finite"),
        (lambda f: f.assign(open=f.trip != 10), {"available": "open"}, "'open' .* situation 10"),
        (lambda f: f, {"features": ["time", "time"]}, "'time' 2 times"),
        (lambda f: f, {"features": {"time"}}, "features must be a list"),
        (lambda f: f, {"features": [], "constants": False}, "nothing to learn"),
        (lambda f: f, {"constants": "no"}, "constants must be"),
        (lambda f: f, {"situation": ["trip"]}, "no column"),
    ],
)
def test_a_bad_table_or_argument_is_named(long, change, options, message):
    with pytest.raises(rl.InputError, match=message):
        read(change(long), **options)


def test_constants_for_too_many_alternatives_are_refused():
    rows = np.arange(20_000)
    frame = pd.DataFrame({"trip": rows // 2, "mode": rows, "took": rows % 2, "time": 1, "cost": 2})
    with pytest.raises(rl.TooLargeError, match="constants"):
        read(frame)
    assert read(frame, constants=False).dim == 2


@given(st.integers(0, 10_000), st.booleans())
def test_agrees_with_a_groupby_loop(seed, constants):
    rng = np.random.default_rng(seed)
    rows = [
        (trip, mode, rank == 0, *rng.normal(size=2) * 10.0 ** rng.integers(-9, 10))
        for trip in range(rng.integers(1, 8))
        for rank, mode in enumerate(rng.permutation(12)[: rng.integers(1, 5)])
    ]
    frame = pd.DataFrame(rows, columns=["trip", "mode", "took", "time", "cost"])
    frame = frame.sample(frac=1, random_state=seed)
    data = read(frame, constants=constants)
    marked = sorted(set(frame["mode"]))[1:] if constants else []
    groups = frame.groupby("trip", sort=False)
    for (_, group), menu, action in zip(groups, data.problems, data.actions, strict=True):
        group = group.sort_values("mode")
        expected = np.column_stack([group.time, group.cost, *(group["mode"] == m for m in marked)])
        np.testing.assert_array_equal(menu.rows, expected)
        assert group.took.iloc[action]


CELLS = st.one_of(
    st.sampled_from([None, pd.NA, pd.NaT, True, "yes", " ", "1", (1, 2), b"1", 2**70]),
    st.integers(0, 2),
    st.floats(),
    st.text(max_size=2),
    st.dates(),
)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), CELLS), max_size=3))
def test_any_cells_give_finite_menus_or_our_error(changes):
    cells = [[1, 1, 1, 2, 3], [1, 2, 0, 4, 5], [2, 1, 0, 6, 7], [2, 2, 1, 8, 9]]
    for row, column, value in changes:
        cells[row][column] = value
    frame = pd.DataFrame(cells, columns=["trip", "mode", "took", "time", "cost"], dtype=object)
    try:
        data = read(frame)
    except rl.InputError:
        return
    for menu, action in zip(data.problems, data.actions, strict=True):
        assert np.isfinite(menu.features(action)).all()
