"""Tables for Jupyter."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def html_table(frame: "pd.DataFrame", *, index: bool = True) -> str:
    """The frame as HTML in which labels stay text: neither markup nor, by two dollars, maths."""
    table = frame.to_html(index=index, escape=True, na_rep="", float_format=short_number, border=0)
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'


def short_number(value: float) -> str:
    """Four significant digits, or all the digits of a large count."""
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
