"""Which specs have a sound meaning. Every other is refused here, with its reason."""

from dataclasses import fields, replace
from typing import Any

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS

from .estimators import ESTIMATORS, estimator_of
from .families import FAMILIES
from .observations import HARMONICS
from .parameters import Parameter
from .shapes import SHAPES
from .spec import Spec

ERRORS = {None: "Independent", "robust": "Robust (HC3)", "newey_west": "Newey–West", "ar1": "AR(1)"}
DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Spec)}

MODEL = Parameter("model", "Shape", "choice", choices={name: shape.label for name, shape in SHAPES.items()})
ESTIMATOR = Parameter(
    "estimator",
    "Estimator",
    "choice",
    choices={name: estimator.label for name, estimator in ESTIMATORS.items() if estimator.offered},
    default="least_squares",
)
COMMON = {
    parameter.name: parameter
    for parameter in (
        Parameter("family", "Outcome", "choice", choices={k: v.label for k, v in FAMILIES.items()}),
        ESTIMATOR,
        Parameter("errors", "Errors", "choice", choices=ERRORS),
        Parameter("log_x", "Log x", "switch"),
        Parameter("log_y", "Log y", "switch"),
        Parameter("separate", "A curve for each group", "switch"),
        Parameter("season", "Season length", "number", 1e-9),
        Parameter("lags", "Lags of y", "whole", 0, 24),
    )
}
KNOTTED = (
    Parameter("n_knots", "Knots", "whole", 0, LIMITS.knots),
    Parameter("df", "Degrees of freedom", "whole", 1, LIMITS.knots + 5),
    Parameter("placement", "Placement", "choice", choices={"quantile": "At quantiles", "even": "Evenly"}),
    Parameter("min_points", "Fewest x values in a segment", "whole", 1),
    Parameter("knots_from", "Knots", "choice", choices=dict.fromkeys(["given", "dragged", "searched"], "")),
)
FIND_KNOTS = Parameter("find_knots", "Knots to find", "whole", 0, 20)
PENALTY = Parameter("penalties", "Penalties", "number", 1e-300)
SEASONAL = (Parameter("harmonics", "Harmonics", "whole", 1, 26, default=HARMONICS),)
BY_ERRORS: dict[str | None, tuple[Parameter, ...]] = {
    "newey_west": (Parameter("lag", "Newey–West lag", "whole", 0, 1000, advanced=True),),
    "ar1": (
        Parameter(
            "criterion",
            "Criterion",
            "choice",
            choices={"ml": "ML", "reml": "REML"},
            default="ml",
            advanced=True,
        ),
    ),
}
COLUMNS = ("covariates", "group", "offset", "weights")


def own_parameters(spec: Spec) -> list[Parameter]:
    """The settings that come with this spec's shape, estimator, errors and season."""
    found = (
        *BY_ERRORS.get(spec.errors, ()),
        *(SEASONAL if spec.season else ()),
        *estimator_of(spec).parameters,
        *SHAPES[spec.model].parameters,
    )
    return list({parameter.name: parameter for parameter in found}.values())


def stray_settings(spec: Spec) -> list[str]:
    """The fields that are set but mean nothing to this spec."""
    shape = SHAPES[spec.model]
    known = {"model", *COLUMNS, *COMMON, *(parameter.name for parameter in own_parameters(spec))}
    if shape.knotted:
        known |= {"knots", "fixed", "find_knots", *(parameter.name for parameter in KNOTTED)}
    if shape.smooth_term:
        known.add("smooth")
    if shape.estimator == "smoothing":
        known.add("penalties")
    return [
        name for name, default in DEFAULTS.items() if name not in known and getattr(spec, name) != default
    ]


def refusal(spec: Spec) -> str | None:
    """Why a combination of legal settings has no sound meaning, if it has none."""
    shape, estimator = SHAPES[spec.model], estimator_of(spec)
    gaussian, plain = spec.family == "gaussian", spec.estimator in (None, "least_squares")
    alone = not (spec.covariates or spec.group or spec.offset or spec.season or spec.lags or spec.errors)
    ways = [spec.knots, spec.n_knots, spec.df] if shape.knotted else []
    rules = (
        (
            shape.fitter and not (gaussian and plain and alone),
            f"{shape.label} smooths a measurement on x alone. Use a GAM for other terms, outcomes or errors.",
        ),
        (
            shape.estimator != "least_squares" and spec.estimator,
            f"{shape.label} has a penalty of its own. Leave the estimator out, or use a spline with knots.",
        ),
        (
            spec.family not in estimator.families,
            f"The {estimator.label} estimator does not fit a {spec.family} outcome. Choose another.",
        ),
        (
            spec.errors and spec.errors not in estimator.errors,
            f"The {estimator.label} estimator has no {ERRORS[spec.errors]} errors. Use independent errors.",
        ),
        (
            spec.errors == "ar1" and not gaussian,
            "AR(1) errors need a Gaussian outcome. Use Newey–West errors.",
        ),
        (
            spec.errors == "ar1" and spec.criterion == "gcv",
            "GCV takes correlated errors for wiggles. Use REML with AR(1) errors.",
        ),
        (
            isinstance(spec.k, tuple) and len(spec.k) not in (1, 1 + len(spec.smooth)),
            f"Give one k, or one for x and each further smooth: {1 + len(spec.smooth)} in all.",
        ),
        (
            len(spec.penalties) not in (0, 1 + len(spec.smooth)),
            f"Give a penalty for x and each further smooth, {1 + len(spec.smooth)} in all, or none.",
        ),
        (
            spec.estimator == "pcr" and not spec.covariates,
            "Principal components are taken from the covariates. Add some.",
        ),
        (spec.log_y and not gaussian, f"A {spec.family} outcome has its own link. Turn log y off."),
        (spec.separate and spec.group is None, "A curve for each group needs a group column. Choose one."),
        (
            spec.estimator == "pcr" and not spec.covariates,
            "Principal components are made from the covariates. Add some, or choose another estimator.",
        ),
        (spec.lags and not gaussian, "Lags of y need a Gaussian outcome. Set lags to 0."),
        (sum(way is not None for way in ways) > 1, "Give only one of knots, n_knots and df."),
        (
            spec.find_knots is not None and (spec.n_knots is not None or spec.df is not None),
            "find_knots sets the number of knots to search for. Leave out n_knots and df.",
        ),
        (
            spec.find_knots is not None and estimator.penalised,
            "Knots are searched for without a penalty. Find them by least squares, then switch estimator.",
        ),
    )
    return next((reason for broken, reason in rules if broken), None)


def checked(spec: Spec) -> Spec:
    """`spec` with each value in its plain type, or an error that says what is wrong with it."""
    MODEL.checked(spec.model)
    spec = _with_checked(spec, list(COMMON.values()))
    if spec.estimator == "least_squares":
        spec = replace(spec, estimator=None)
    shape = SHAPES[spec.model]
    if stray := stray_settings(spec):
        if stray[0] in ("knots", "find_knots", "n_knots"):
            raise KnotlabError(
                f"A {spec.model} model has no knots to place. Leave out {stray[0]}, or use piecewise."
            )
        raise KnotlabError(f"{stray[0]} does not apply to this {spec.model} model. Leave it out.")
    searched = [FIND_KNOTS] if spec.find_knots != "auto" else []
    spec = _with_checked(spec, [*own_parameters(spec), *(KNOTTED if shape.knotted else ()), *searched])
    penalties = spec.penalties if isinstance(spec.penalties, tuple) else (spec.penalties,)
    spec = replace(spec, penalties=tuple(map(PENALTY.checked, penalties)))
    if reason := refusal(spec):
        raise KnotlabError(reason)
    return spec


def _with_checked(spec: Spec, parameters: list[Parameter]) -> Spec:
    values: dict[str, Any] = {}
    for parameter in parameters:
        value = getattr(spec, parameter.name)
        if parameter.name == "k" and isinstance(value, tuple):
            values["k"] = tuple(map(parameter.checked, value))
        else:
            values[parameter.name] = DEFAULTS[parameter.name] if value is None else parameter.checked(value)
    return replace(spec, **values)
