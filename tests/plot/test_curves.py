import sys

import numpy as np
import pytest
from matplotlib import pyplot

import revealedlp as rl
from revealedlp import plot


def history(*regrets):
    made = rl.History()
    for regret in regrets:
        made.append(rl.Round(0, None, 0, 0, regret != 0, regret))
    return made


def test_the_curve_is_the_mean_and_the_band_its_standard_error(drawn):
    ax = pyplot.subplots()[1]
    assert plot.regret({"a": [history(1, 2), history(3, 6, 9)]}, ax=ax) is ax
    assert drawn(ax)["a"].tolist() == [[1, 2], [2, 6]]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1].round(9)) == {1, 3, 9}


def test_bounds_are_numbers_or_functions(drawn):
    ax = plot.mistakes({"a": history(1, 0, 1)}, bound={"a": lambda t: 2 * t, "b": 7})
    lines = drawn(ax)
    assert lines["a"][:, 1].tolist() == [1, 1, 2]
    assert lines["a bound"][:, 1].tolist() == [2, 4, 6]
    assert lines["b bound"][:, 1].tolist() == [7, 7, 7]
    assert ax.get_yscale() == "linear"
    assert plot.mistakes(history(0, 1), bound=1000).get_yscale() == "log"


def test_labels_stay_text_across_calls(drawn):
    ax = plot.regret({"_mine": history(1)})
    drawn(plot.regret({r"$5 \nothing $6": history(2)}, ax=ax))
    assert [text.get_text() for text in ax.get_legend().texts] == ["_mine", r"$5 \nothing $6"]


def test_failures_and_unknown_regret_are_marked(drawn):
    runs = [
        rl.Run("shy", 0, 0, 0, history(1, None, 1), 0.0),
        rl.Run("broken", 0, 0, 0, history(), 0.0, "ValueError: boom"),
    ]
    assert set(drawn(plot.regret(rl.Comparison(runs)))) == {"shy (some unknown)", "broken (failed)"}
    with pytest.raises(rl.InputError, match="boom"):
        plot.regret(rl.Comparison(runs[1:]))
    with pytest.raises(rl.InputError, match=r"plot\.mistakes"):
        plot.regret(history(None))


def test_a_long_run_is_thinned_but_exact(drawn):
    points = drawn(plot.mistakes({"a": history(*[1] * 20_000)}))["a"]
    assert len(points) <= 1000
    assert points[[0, -1], 0].tolist() == [1, 20_000]
    np.testing.assert_array_equal(*points.T)


@pytest.mark.parametrize(
    ("results", "options"),
    [([1, 2], {}), ({}, {}), (history(1), {"bound": "x"}), (history(1), {"ax": "axes"})],
)
def test_bad_arguments_are_input_errors(results, options):
    with pytest.raises(rl.InputError):
        plot.mistakes(results, **options)


def test_a_missing_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"revealedlp\[plot\]") as caught:
        plot.regret(history(1))
    assert isinstance(caught.value, rl.RevealedLPError)
