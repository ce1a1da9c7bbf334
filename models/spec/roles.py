"""The roles that a column can play in a model, beside x and y. Each is a field of `Spec`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    name: str
    label: str
    several: bool = False  # it takes a list of columns
    numeric: bool = False
    dates: bool = False  # it takes dates as well as numbers
    predictor: bool = True  # it is part of the mean, so it cannot be x or y
    positive: bool = False  # a row where it is zero is left out, and a negative value is refused


ROLES = {
    role.name: role
    for role in (
        Role("covariates", "Adjust for", several=True),
        Role("smooth", "Also smooth", several=True, numeric=True),
        Role("group", "Group by"),
        Role("offset", "Offset", numeric=True),
        Role("exposure", "Exposure", numeric=True, positive=True),
        Role("weights", "Weights", numeric=True, predictor=False, positive=True),
        Role("se", "Standard error of y", numeric=True, predictor=False, positive=True),
        Role("counts", "Cases in each row", numeric=True, predictor=False, positive=True),
        Role("cluster", "Subject", predictor=False),
        Role("time", "Time order", numeric=True, dates=True, predictor=False),
    )
}
