"""The roles that a column can play in a model, beside x and y. Each is a field of `Spec`."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Role:
    name: str
    label: str
    several: bool = False  # it takes a list of columns
    numeric: bool = False
    dates: bool = False  # it takes dates as well as numbers
    predictor: bool = True  # it is part of the mean, so it cannot be x or y
    positive: bool = False  # a row where it is zero is left out, and a negative value is refused
    weighs_as: str = ""  # for a role that sets the rows' weights: what its column holds


_WEIGHS: dict[str, Any] = {"numeric": True, "predictor": False, "positive": True}
ROLES = {
    role.name: role
    for role in (
        Role("covariates", "Adjust for", several=True),
        Role("smooth", "Also smooth", several=True, numeric=True),
        Role("group", "Group by"),
        Role("offset", "Offset", numeric=True),
        Role("exposure", "Exposure", numeric=True, positive=True),
        Role("weights", "Weights", **_WEIGHS, weighs_as="Precisions, trials or survey weights"),
        Role("se", "Standard error of y", **_WEIGHS, weighs_as="Standard errors of y"),
        Role("counts", "Cases in each row", **_WEIGHS, weighs_as="Counts of identical cases"),
        Role("cluster", "Subject", predictor=False),
        Role("time", "Time order", numeric=True, dates=True, predictor=False),
    )
}
WEIGHTS = {role.name: role.weighs_as for role in ROLES.values() if role.weighs_as}  # a model has at most one
