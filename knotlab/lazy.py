"""A cached property with no lock.

Python 3.11's has one lock for all instances, so one visitor's slow figure would hold up everyone else's.
"""

import functools
from typing import Any, TypeVar

T = TypeVar("T")


class cached_property(functools.cached_property[T]):
    def __get__(self, instance: Any, owner: Any = None) -> T:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        return instance.__dict__.setdefault(self.attrname, self.func(instance))
