"""The description of one model. docs/api.md explains each field."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spec:
    """Five independent choices. `rules.checked` validates one; `None` means the default."""

    # The shape of the curve in x
    model: str = "linear"
    degree: int | None = None
    df: float | None = None
    orthogonal: bool = False
    flat: str | None = None
    jump: bool = False
    basis: str | None = None
    k: int | tuple[int, ...] | None = None
    span: float | None = None
    iterations: int | None = None
    log_x: bool = False

    # Its knots, in the units of x
    knots: tuple[float, ...] | None = None
    n_knots: int | None = None
    placement: str | None = None
    find_knots: int | str | None = None
    min_points: int | None = None
    knots_from: str = "given"  # or "dragged" or "searched", which make each knot a parameter
    fixed: tuple[float, ...] = ()  # knots that were given in advance, when others were not

    # Other terms
    covariates: tuple[str, ...] = ()
    smooth: tuple[str, ...] = ()
    group: str | None = None
    separate: bool = False
    offset: str | None = None
    season: float | None = None
    harmonics: int | None = None
    lags: int = 0

    # The outcome
    family: str = "gaussian"
    log_y: bool = False

    # The estimator
    estimator: str | None = None
    criterion: str | None = None
    penalties: tuple[float, ...] = ()  # the λ of each smooth, once it has been chosen
    alpha: float | None = None
    standardize: bool = True
    prior: float | None = None
    components: int | None = None

    # The errors
    weights: str | None = None
    errors: str | None = None
    lag: int | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns this model reads, besides x and y."""
        names = (*self.covariates, *self.smooth, self.group, self.offset, self.weights)
        return tuple(dict.fromkeys(name for name in names if name is not None))

    @property
    def is_series(self) -> bool:
        """Whether the model treats x as time, so that it may only be tested on later rows."""
        return bool(self.lags or self.season or self.errors in ("newey_west", "ar1"))

    @property
    def estimated(self) -> tuple[int, ...]:
        """The indices of the knots that were chosen by looking at the data."""
        if self.knots_from == "given":
            return ()
        return tuple(j for j, knot in enumerate(self.knots or ()) if knot not in self.fixed)

    @property
    def variables(self) -> tuple[object, ...]:
        """Specs that agree on this can share one `Observations`."""
        smooths = (self.smooth, self.basis, self.k) if self.smooth else None
        terms = (self.covariates, smooths, self.group, self.separate, self.season, self.harmonics, self.lags)
        return (*terms, self.offset, self.weights, self.family, self.log_x, self.log_y)
