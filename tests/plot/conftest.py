import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def drawn():
    """Renders the axes, and gives the points of each labelled line and flat region."""

    def points(ax):
        ax.figure.canvas.draw()
        if ax.name == "3d":
            return {line.get_label(): np.transpose(line.get_data_3d()) for line in ax.lines}
        regions = {
            c.get_label(): c.get_paths()[0].vertices for c in ax.collections if c.get_paths()
        }
        return regions | {line.get_label(): line.get_xydata() for line in ax.lines}

    return points
