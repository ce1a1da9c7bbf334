"""Long computations report here, and whoever waits for them may stop them here."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def checkpoint(done: float) -> None:
    """Report that a fraction of the current loop is `done`. The listener may raise to cancel the work."""
    if report := listener.get():
        report(done)
