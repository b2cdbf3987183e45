import io

import numpy as np
import pandas as pd
import pytest

import revealedlp as rl

FEATURES = {mode: [f"{mode}_time", f"{mode}_cost"] for mode in ["train", "bus", "car"]}
TEXT = """trip,took,bus_time,bus_cost,car_time,car_cost,train_time,train_cost,train_open
30,car,40,2,15,9.5,30,4,1
10,bus,20,2,25,8,,-,0
20,train,60,3,50,12,35,6.5,1
"""


@pytest.fixture
def wide():
    return pd.read_csv(io.StringIO(TEXT))


def read(frame, **options):
    defaults = {
        "features": FEATURES,
        "available": {"train": "train_open"},
        "situation": "trip",
        "feature_names": ["time", "cost"],
    }
    return rl.choices_from_wide(frame, chosen="took", **{**defaults, **options})


@pytest.mark.parametrize(
    "mess",
    [
        lambda f: f,
        lambda f: f.astype("category"),
        lambda f: f.convert_dtypes(),
        lambda f: f.assign(train_open=["Yes", "NO", "true"]),
        lambda f: f.reindex([7, 0, 1, 8, 2, 9]),
    ],
)
def test_reads_like_the_long_table(wide, mess, assert_is_the_three_trips):
    data = read(mess(wide))
    assert_is_the_three_trips(data)
    assert data.situations.tolist() == [30, 10, 20]


@pytest.mark.parametrize("took", [[2, 1, 3], [2.0, 1.0, 3.0], ["2", "1", "3"]])
def test_numbered_alternatives_match_in_any_type(wide, took):
    features = {1: ["bus_time"], 2: ["car_time"], 3: [None]}
    data = rl.choices_from_wide(wide.assign(took=took), chosen="took", features=features)
    assert data.feature_names == ["bus_time/car_time", "constant[2]", "constant[3]"]
    assert data.choices.to_dict() == {0: 2, 1: 1, 2: 3}
    assert data.problems[0].rows[:, 0].tolist() == [40, 15, 0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("bus_time", np.nan, "'bus_time' has a missing value in situation 10"),
        ("bus_time", "slow", "'bus_time' .*'slow' in situation 10"),
        ("took", None, "'took' has a missing value in situation 10"),
        ("took", "air", "'took' has 'air', which is none of .* situation 10"),
        ("took", "train", "'took' chooses 'train', .*'train_open' .*unavailable.* situation 10"),
        ("train_open", 1, "'train_time' has a missing value in situation 10"),
        ("train_open", "?", "'train_open' must hold 0/1.* situation 10"),
    ],
)
def test_a_bad_cell_is_named(wide, column, value, message):
    frame = wide.astype({column: object})
    frame.at[1, column] = value
    with pytest.raises(rl.InputError, match=message):
        read(frame)
    with pytest.raises(rl.InputError, match=message):
        read(frame.set_index("trip"), situation=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["bus_time"]}, "features must be a dict"),
        ({"features": {**FEATURES, "bus": ["bus_time"]}}, "as many columns"),
        ({"features": {**FEATURES, "bus": ["bus_time", "fare"]}}, "no column 'fare'"),
        ({"features": {1: "bus_time", "1": "car_time"}}, "twice"),
        ({"available": {"air": "train_open"}}, "available must be a dict"),
        ({"available": dict.fromkeys(FEATURES, "train_open")}, "no alternative .* situation 10"),
        ({"feature_names": ["time"]}, "1 names for 2 features"),
    ],
)
def test_a_bad_argument_is_named(wide, options, message):
    with pytest.raises(rl.InputError, match=message):
        read(wide, **options)


def test_new_rows_need_no_choice(wide):
    data = read(wide)
    new = data.encode(wide.iloc[[1]].drop(columns="took"))
    assert new.actions is None
    np.testing.assert_array_equal(new.problems[0].rows, data.problems[1].rows)
