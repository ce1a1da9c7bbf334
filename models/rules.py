"""Which specs have a sound meaning. Every other is refused here, with its reason."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS

from .errors import ERRORS
from .estimators import ESTIMATORS, estimator_of
from .observations.families import FAMILIES
from .observations.observations import HARMONICS
from .shapes import SHAPES
from .spec import Spec
from .spec.parameters import Parameter
from .spec.roles import ROLES, WEIGHTS


class Labels(Mapping[str, str]):
    """The labels of what a registry offers, by name, as it stands when it is read."""

    def __init__(self, registry: Mapping[str, Any]) -> None:
        self._registry = registry

    def __getitem__(self, name: str) -> str:
        if not getattr(entry := self._registry[name], "offered", True):
            raise KeyError(name)
        return entry.label

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._registry if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


MODEL = Parameter("model", "Shape", "choice", choices=Labels(SHAPES))
ESTIMATOR = Parameter("estimator", "Estimator", "choice", choices=Labels(ESTIMATORS), default="least_squares")
DIRECTIONS = {None: "Any", "increasing": "Never falls", "decreasing": "Never rises"}
COMMON = {
    parameter.name: parameter
    for parameter in (
        Parameter("family", "Outcome", "choice", choices=Labels(FAMILIES)),
        ESTIMATOR,
        Parameter("errors", "Errors", "choice", choices=Labels(ERRORS), default="auto"),
        Parameter("log_x", "Log x", "switch"),
        Parameter("log_y", "Log y", "switch"),
        Parameter("separate", "A curve for each group", "switch"),
        Parameter("shared_knots", "Groups share their knots", "switch"),
        Parameter("monotone", "Direction", "choice", choices=DIRECTIONS),
        Parameter("season", "Season length", "number", 1e-9),
        Parameter("lags", "Lags of y", "whole", 0, 24),
    )
}
KNOT_ORIGINS = dict.fromkeys(["given", "placeholder", "dragged", "searched"], "")
PLACEMENTS = {"quantile": "At quantiles", "even": "Evenly", "harrell": "At Harrell's quantiles"}
KNOTTED = (
    Parameter("n_knots", "Knots", "whole", 0, LIMITS.knots),
    Parameter("df", "Degrees of freedom", "whole", 1, LIMITS.knots + 5),
    Parameter("placement", "Placement", "choice", choices=PLACEMENTS),
    Parameter("observed_knots", "Search only at observed x", "switch", default=False),
    Parameter("min_points", "Fewest x values in a segment", "whole", 1),
    Parameter("knots_from", "Knots", "choice", choices=KNOT_ORIGINS, internal=True),
)
FIND_KNOTS = Parameter("find_knots", "Knots to find", "whole", 0, LIMITS.knots)
SEASONAL = (Parameter("harmonics", "Harmonics", "whole", 1, 26, default=HARMONICS),)


def _by_name(parameters: Iterable[Parameter]) -> dict[str, Parameter]:
    return {parameter.name: parameter for parameter in parameters}


def all_parameters() -> dict[str, Parameter]:
    """Every option that has a declaration. Where several share a name, this has one of them."""
    owners: list[Any] = [*ERRORS.values(), *ESTIMATORS.values(), *SHAPES.values()]
    owned = (parameter for owner in owners for parameter in owner.parameters)
    return _by_name([*COMMON.values(), *KNOTTED, FIND_KNOTS, *SEASONAL, *owned])


def own_parameters(spec: Spec) -> list[Parameter]:
    """The settings that come with this spec's errors, season, estimator and shape."""
    found = [*ERRORS[spec.errors].parameters, *(SEASONAL if spec.season else ())]
    return list(_by_name([*found, *estimator_of(spec).parameters, *SHAPES[spec.model].parameters]).values())


def has_own_knots(spec: Spec) -> bool:
    """Whether a search gives each group knots of its own."""
    return spec.separate and not spec.shared_knots and SHAPES[spec.model].knots_by_group


def is_constrained(spec: Spec) -> bool:
    return spec.monotone is not None or spec.through is not None


def stray_settings(spec: Spec) -> list[str]:
    """The options that are set but mean nothing to this spec."""
    shape = SHAPES[spec.model]
    known = {"model", "baseline", "through", *ROLES, *COMMON, *_by_name(own_parameters(spec))}
    if shape.has_knots:
        known |= {"knots", "fixed", "find_knots", *_by_name(KNOTTED)}
    if shape.interrupted:
        known.add("intervention")
    if spec.get("jump") == "auto":
        known.add("jumps")
    if has_own_knots(spec):
        known.add("owners")
    if not shape.further_smooths:
        known.remove("smooth")
    if FAMILIES[spec.family].has_event:
        known.add("event")
    return [name for name in spec.options if name not in known]


def search_refusal(spec: Spec) -> str | None:
    """Why this model's knots cannot be searched for, if they cannot."""
    shape, estimator = SHAPES[spec.model], estimator_of(spec)
    if not shape.has_knots:
        return f"A {spec.model} model has no knots. Fit a piecewise, step or spline model."
    if not shape.searchable:
        return f"The knots of a {shape.label} curve cannot be searched for. Use a piecewise or spline model."
    if spec.placement == "harrell":
        return "Harrell's placement fixes the knots in advance. Leave out either it or the search."
    if not estimator.searches:
        without = "without a penalty" if estimator.penalised else "by least squares"
        return f"Knots are searched for and tested {without}. Change the estimator to least squares."
    return None


def break_test_refusal(spec: Spec) -> str | None:
    """Why this model's knots have no test or confidence set, if they have none."""
    if reason := search_refusal(spec):
        return reason
    if estimator_of(spec).reads_rows:
        return "Breaks are tested by least squares. Change the estimator to that."
    if spec.get("boundary"):
        return "Breaks are tested with the ends of the data as outer knots. Clear the outer knots."
    if is_constrained(spec):
        return "Breaks are tested on a free curve. Leave out monotone and through."
    return None


def _conflicts(spec: Spec) -> Iterator[str | None]:
    shape, estimator, errors = SHAPES[spec.model], estimator_of(spec), ERRORS[spec.errors]
    glm, own_estimator = not FAMILIES[spec.family].least_squares, spec.estimator in (None, shape.estimator)
    other_terms = spec.covariates or spec.group or spec.offset or spec.exposure or spec.season or spec.lags
    if not shape.has_basis and (glm or other_terms or not own_estimator or not errors.textbook):
        yield f"{shape.label} smooths a measurement on x alone. Use a GAM for other terms or outcomes."
    if spec.estimator and not ESTIMATORS[shape.estimator].offered:
        yield f"{shape.label} has a penalty of its own. Leave the estimator out, or use a spline with knots."
    if glm and not estimator.fits_glms:
        yield f"The {estimator.label} estimator does not fit a {spec.family} outcome. Choose another."
    if not (errors.textbook or estimator.any_errors):
        yield f"The {estimator.label} estimator has no {errors.label} errors. Use independent errors."
    yield errors.refusal(spec)
    yield shape.refusal(spec)
    yield estimator.refusal(spec)
    if glm and spec.log_y:
        yield f"A {spec.family} outcome has its own link. Turn log y off."
    if glm and spec.lags:
        yield "Lags of y need a Gaussian outcome. Set lags to 0."
    if glm and spec.se:
        yield f"A {spec.family} outcome has its own standard errors. Leave out se."
    if sum(spec.get(role) is not None for role in WEIGHTS) > 1:
        yield "Each of se, counts and weights sets the rows' weights. Give only one."
    if spec.exposure and not (spec.log_y or FAMILIES[spec.family].link == "log"):
        yield "An exposure multiplies a count. Choose the Poisson outcome or log y, or leave out exposure."
    if spec.lags and spec.time:
        yield "Lags of y follow the order of x. Make the time column x, or leave out one of lags and time."
    if spec.counts and (spec.lags or spec.time or errors.serial == "always"):
        yield "Rows that stand for several cases have no order in time. Leave out counts, or use weights."
    if is_constrained(spec) and not (shape.has_basis and estimator.constrainable):
        name = estimator.label if shape.has_basis else shape.label
        yield f"{name} fits cannot be constrained. Use a spline or a GAM, by least squares."
    if spec.through and (spec.offset or spec.smooth or spec.covariates or spec.season or spec.lags):
        yield "With other terms, no one curve passes through a point. Leave them out, or leave out through."
    if spec.through and spec.group and not spec.separate:
        yield "Parallel curves cannot all pass through one point. Draw a curve for each group."
    if spec.separate and spec.group is None:
        yield "A curve for each group needs a group column. Choose one."
    if shape.has_knots and sum(way is not None for way in (spec.knots, spec.n_knots, spec.df)) > 1:
        yield "Give only one of knots, n_knots and df."
    if spec.placement == "harrell" and "boundary" not in _by_name(shape.parameters):
        yield "Harrell's placement is for a natural spline. Use that model, or another placement."
    if spec.find_knots is not None:
        if spec.n_knots is not None or spec.df is not None:
            yield "find_knots sets the number of knots to search for. Leave out n_knots and df."
        yield search_refusal(spec)


def refusal(spec: Spec) -> str | None:
    """Why a combination of legal settings has no sound meaning, if it has none."""
    return next(filter(None, _conflicts(spec)), None)


def checked(spec: Spec) -> Spec:
    """`spec` with each value in its plain type, or an error that says what is wrong with it."""
    MODEL.checked(spec.model)
    spec = _with_checked(_without_idle_switches(spec), COMMON.values())
    if spec.estimator == ESTIMATOR.default:
        spec = replace(spec, estimator=None)
    if stray := stray_settings(spec):
        if stray[0] in ("knots", "find_knots", "n_knots"):
            raise KnotlabError(
                f"A {spec.model} model has no knots to place. Leave out {stray[0]}, or use piecewise."
            )
        if stray[0] == "intervention":
            raise KnotlabError(f"A {spec.model} model cannot jump at an intervention. Use piecewise or step.")
        raise KnotlabError(f"{stray[0]} does not apply to this {spec.model} model. Leave it out.")
    parameters = own_parameters(spec)
    if SHAPES[spec.model].has_knots:
        parameters += KNOTTED
    if spec.find_knots != "auto":
        parameters.append(FIND_KNOTS)
    spec = _with_intervention(_with_checked(spec, parameters))
    if reason := refusal(spec):
        raise KnotlabError(reason)
    return spec


def _with_intervention(spec: Spec) -> Spec:
    """With the intervention among the knots."""
    if spec.intervention is None or not (interrupted := SHAPES[spec.model].interrupted):
        return spec
    if spec.n_knots is not None or spec.df is not None:
        raise KnotlabError("Beside an intervention, give other knots by position or with find_knots.")
    return interrupted(replace(spec, knots=tuple(sorted({*(spec.knots or ()), spec.intervention}))))


def _without_idle_switches(spec: Spec) -> Spec:
    """A switch in its default position, like an empty list, asks for nothing, whatever the model."""
    defaults = {name: parameter.default for name, parameter in all_parameters().items()}
    kept = tuple(
        (name, value)
        for name, value in spec.settings
        if not (isinstance(defaults.get(name), bool | tuple) and value == defaults[name])
    )
    return replace(spec, settings=kept)


def _with_checked(spec: Spec, parameters: Iterable[Parameter]) -> Spec:
    values = ((parameter, spec.get(parameter.name)) for parameter in parameters)
    return spec.updated(**{p.name: None if value is None else p.checked(value) for p, value in values})
