"""Long computations report here, and whoever waits for them may stop them here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def checkpoint(done: float) -> None:
    """Report that a fraction of the current loop is `done`. The listener may raise to cancel the work."""
    if report := listener.get():
        report(done)


@contextmanager
def portion(step: int, steps: int) -> Iterator[None]:
    """Count the loops inside as one of `steps` equal steps of an outer one."""
    checkpoint(step / steps)
    outer = listener.get()
    token = listener.set(None if outer is None else lambda done: outer((step + done) / steps))
    try:
        yield
    finally:
        listener.reset(token)
