"""Progress bars that stay out of short runs and out of logs."""

import sys
import warnings
from collections.abc import Iterable
from typing import TypeVar

from revealedlp._arrays import as_flag

Item = TypeVar("Item")

_DELAY_SECONDS = 2.0


def with_progress(
    items: Iterable[Item], total: int | None, unit: str, progress: bool | None
) -> Iterable[Item]:
    """The same items, with a bar: always, never, or (None) when someone is there to watch."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if progress is None else as_flag(progress, "progress", allow_int=True)):
        return items
    with warnings.catch_warnings():
        # Without ipywidgets tqdm warns, and then draws a text bar that notebooks show well.
        warnings.filterwarnings("ignore", message="IProgress not found")
        from tqdm.auto import tqdm

    delay = _DELAY_SECONDS if progress is None else 0.0
    bar: Iterable[Item] = tqdm(items, total=total, unit=unit, delay=delay, leave=False)
    return bar
