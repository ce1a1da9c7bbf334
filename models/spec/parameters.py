"""Declarations of a spec's settings. Validation, the page's controls and the command line all read them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from knotlab import formats
from knotlab.errors import KnotlabError

from .spec import Spec


@dataclass(frozen=True)
class Parameter:
    name: str  # the option of `knotlab.fit`
    label: str
    kind: Literal["whole", "number", "choice", "switch"]
    low: float = 0
    high: float = math.inf
    default: Any = None  # None: off, or chosen from the data
    choices: Mapping[Any, str] = field(default_factory=dict)
    slider: tuple[float, float] | None = None  # the range of a live slider, on a log scale
    advanced: bool = False  # its control is under More options
    may_be_auto: bool = False  # a switch that also takes "auto"
    several: bool = False  # it also takes a list, with a value for each smooth
    positions: bool = False  # its values are values of x, which may be dates
    internal: bool = False  # a fit fills it in, so it has no control or flag

    def of(self, spec: Spec) -> Any:
        """The spec's value, or the default."""
        value = spec.get(self.name)
        return self.default if value is None else value

    def checked(self, value: Any) -> Any:
        """`value` in its plain type, or an error that gives the legal values."""
        if self.several and isinstance(value, tuple):
            return tuple(map(self._checked_one, value))
        return self._checked_one(value)

    def _checked_one(self, value: Any) -> Any:
        if self.kind == "switch":
            if self.may_be_auto and value == "auto":
                return value
            if value not in (True, False):
                legal = 'True, False or "auto"' if self.may_be_auto else "True or False"
                raise KnotlabError(f"{self.name} is {value!r}. Give {legal}.")
            return bool(value)
        if self.kind == "choice":
            if not isinstance(value, str) or value not in self.choices:
                legal = formats.listing(filter(None, self.choices), "or", most=20)
                raise KnotlabError(f"{self.name} is {value!r}. Choose {legal}.")
            return value
        whole = self.kind == "whole"
        if isinstance(value, Real) and not isinstance(value, bool):
            size = float(value)
            if math.isfinite(size) and self.low <= size <= self.high and (size.is_integer() or not whole):
                return int(size) if whole else size
        legal = f"from {self.low:g} to {self.high:g}" if self.high < math.inf else f"of {self.low:g} or more"
        raise KnotlabError(
            f"{self.name} is {value!r}. Give a {'whole number' if whole else 'number'} {legal}."
        )


def no_refusal(spec: Spec) -> str | None:
    """For a shape, estimator or error model that has no rule of its own."""
    return None
