"""Declarations of a spec's settings. Validation, the page's controls and the command line all read them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from knotlab import formats
from knotlab.errors import KnotlabError


@dataclass(frozen=True)
class Parameter:
    name: str  # the field of Spec
    label: str
    kind: Literal["whole", "number", "choice", "switch"]
    low: float = 0
    high: float = math.inf
    default: Any = None  # None: off, or chosen from the data
    choices: Mapping[Any, str] = field(default_factory=dict)
    slider: tuple[float, float] | None = None  # the range of a live slider, on a log scale
    advanced: bool = False

    def checked(self, value: Any) -> Any:
        """`value` in its plain type, or an error that gives the legal values."""
        if self.kind == "switch":
            if value not in (True, False):
                raise KnotlabError(f"{self.name} is {value!r}. Give True or False.")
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
        raise KnotlabError(f"{self.name} is {value!r}. Give a {'whole ' * whole}number {legal}.")
