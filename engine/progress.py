"""One callback reports progress and, by raising ``Cancelled``, cancels the operation."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the fraction done, from 0 to 1, and the stage's name. Called several times a second."""


def no_progress(done: float, stage: str) -> None:
    """Ignore progress and never cancel."""


def scale_progress(progress: Progress, start: float, stop: float) -> Progress:
    """Map one stage's range of 0 to 1 onto ``start`` to ``stop`` of ``progress``."""
    return lambda done, stage: progress(start + (stop - start) * done, stage)
