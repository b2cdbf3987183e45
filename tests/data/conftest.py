import pandas as pd
import pytest


@pytest.fixture
def long():
    """Three trips; the second has no train."""
    return pd.DataFrame(
        {
            "trip": [30, 30, 30, 10, 10, 20, 20, 20],
            "mode": ["bus", "car", "train", "bus", "car", "bus", "car", "train"],
            "took": [0, 1, 0, 1, 0, 0, 0, 1],
            "time": [40, 15, 30, 20, 25, 60, 50, 35],
            "cost": [2.0, 9.5, 4.0, 2.0, 8.0, 3.0, 12.0, 6.5],
        }
    )


@pytest.fixture
def assert_is_the_three_trips():
    def check(data):
        assert [menu.rows.tolist() for menu in data.problems] == [
            [[40, 2, 0, 0], [15, 9.5, 1, 0], [30, 4, 0, 1]],
            [[20, 2, 0, 0], [25, 8, 1, 0]],
            [[60, 3, 0, 0], [50, 12, 1, 0], [35, 6.5, 0, 1]],
        ]
        assert data.actions == [1, 0, 2]
        assert data.feature_names == ["time", "cost", "constant[car]", "constant[train]"]
        assert data.dim == 4
        assert data.choices.tolist() == ["car", "bus", "train"]

    return check
