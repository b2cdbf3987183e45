"""Running totals of regret and of mistakes."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from revealedlp._arrays import Indices, Vector, as_number
from revealedlp.errors import InputError
from revealedlp.experiments.comparison import Comparison, mean_and_error
from revealedlp.online.history import History
from revealedlp.plot.canvas import USER_LABEL, add_legend, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Runs: TypeAlias = History | Sequence[History]
Results: TypeAlias = Comparison | Runs | Mapping[str, Runs]
Bound: TypeAlias = float | Callable[[int], float]

_POINTS = 500  # on each of a linear and a logarithmic axis
_FAR_ABOVE = 10  # a bound this many times the curves would flatten them on a linear axis


def regret(
    results: Results,
    *,
    bound: Bound | Mapping[str, Bound] | None = None,
    band: float = 1.0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Cumulative regret by round: each learner's mean over seeds, in a band.

    A curve ends with its shortest run, or at the first round whose regret is unknown.

    Parameters
    ----------
    results
        What ``compare`` or ``run`` returned, a list of histories, or a dict from names to either
        of the last two.
    bound
        A guarantee to draw dashed: a number, a function of the number of rounds such as
        ``learner.regret_bound``, or a dict of these by learner's name. One that is far above the
        curves makes the vertical axis logarithmic.
    band
        The band's half-width in standard errors.
    ax
        The axes to draw on.
    """
    totals = _totals(results, lambda history: history.round_regrets)
    if all(np.isnan(total[:, 0]).any() for total in totals.values() if total.size):
        raise InputError(
            "regret is unknown from the first round, as in a replay: draw plot.mistakes instead"
        )
    return _draw(totals, "cumulative regret", bound, band, ax)


def mistakes(
    results: Results,
    *,
    bound: Bound | Mapping[str, Bound] | None = None,
    band: float = 1.0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Cumulative mistakes by round. The arguments are those of :func:`regret`."""
    totals = _totals(results, lambda history: history.round_mistakes)
    return _draw(totals, "cumulative mistakes", bound, band, ax)


def _totals(results: Any, per_round: Callable[[History], Any]) -> dict[Any, Any]:
    """For each name, the running totals with one run in each row."""
    named = results.histories if isinstance(results, Comparison) else results
    totals = {}
    for name, runs in (named if isinstance(named, Mapping) else {"": named}).items():
        histories = runs if isinstance(runs, Sequence) else [runs]
        if not all(isinstance(history, History) for history in histories):
            raise InputError(f"results must come from compare or run, not be {type(runs).__name__}")
        rounds = min(map(len, histories), default=0)
        rows = [per_round(history)[:rounds] for history in histories]
        totals[name] = np.reshape(rows, (len(rows), rounds)).cumsum(axis=1, dtype=float)
    if not any(total.size for total in totals.values()):
        cause = f":\n{results!r}" if isinstance(results, Comparison) else ""
        raise InputError(f"results has no finished run to draw{cause}")
    return totals


def _draw(totals: dict[Any, Any], title: str, bound: Any, band: float, ax: Any) -> "Axes":
    band = as_number(band, "band", 0.0)
    shown = _shown_rounds(max(total.shape[1] for total in totals.values()))
    named = bound if isinstance(bound, Mapping) else {} if bound is None else {"": bound}
    bounds = {name: _bound_values(value, shown) for name, value in named.items()}
    axes: Axes = axes_for(ax)

    colors, heights = {}, []
    for name, total in totals.items():
        rounds = _shown_rounds(total.shape[1])
        mean, error = mean_and_error(total[:, rounds - 1])
        note = " (failed)" if not total.size else " (some unknown)" if np.isnan(mean[-1]) else ""
        label = f"{name}{note}".strip()
        (line,) = axes.plot(rounds, mean, label=label, gid=USER_LABEL if label else None)
        colors[name] = line.get_color()
        heights += mean[mean > 0][-1:].tolist()
        if len(total) > 1 and band:
            low, high = mean - band * error, mean + band * error
            axes.fill_between(rounds, low.clip(0), high, color=colors[name], alpha=0.2, lw=0)
    for name, values in bounds.items():
        label, color = f"{name} bound".strip(), colors.get(name, "black")
        axes.plot(shown, values, "--", color=color, lw=1, label=label, gid=USER_LABEL)

    if heights and any(values.max() > _FAR_ABOVE * max(heights) for values in bounds.values()):
        axes.set_yscale("log")
        axes.set_ylim(bottom=max(axes.get_ylim()[0], min(heights) / _FAR_ABOVE))
    axes.set(xlabel="round", ylabel=title)
    axes.grid(alpha=0.25)
    if any(line.get_gid() == USER_LABEL for line in axes.lines):
        add_legend(axes)
    return axes


def _shown_rounds(rounds: int) -> Indices:
    """Every round of a short run, and enough of a long one for either kind of axis."""
    if rounds <= 2 * _POINTS:
        return np.arange(1, rounds + 1)
    spread = [np.linspace(1, rounds, _POINTS), np.geomspace(1, rounds, _POINTS)]
    return np.unique(np.round(spread).astype(np.intp))


def _bound_values(bound: Any, rounds: Indices) -> Vector:
    values = [bound(number) if callable(bound) else bound for number in rounds.tolist()]
    return np.array([as_number(value, "bound") for value in values])
