"""The description of one model. docs/api.md explains each option."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from .roles import ROLES

Setting = bool | int | float | str | tuple[int | float, ...]


@dataclass(frozen=True)
class Spec:
    """Five independent choices. `rules.checked` validates one; `None` means the default."""

    # The shape of the curve in x
    model: str = "linear"
    log_x: bool = False

    # Its knots, in the units of x
    knots: tuple[float, ...] | None = None
    n_knots: int | None = None
    df: float | None = None
    placement: str | None = None
    find_knots: int | str | None = None
    min_points: int | None = None
    # "given" in advance; a "placeholder" that nobody chose; or "dragged" or "searched", which are parameters
    knots_from: str = "given"
    fixed: tuple[float, ...] = ()  # knots that were given in advance, when others were not
    jumps: tuple[float, ...] = ()  # under jump="auto", the knots at which the curve jumps
    intervention: float | None = None  # the knot, always fixed in advance, from which rows are treated
    owners: tuple[tuple[float, str], ...] = ()  # knots that belong to one group's curve, each with its level
    shared_knots: bool = False  # whether a search gives separate curves the same knots

    # Constraints on the curve
    monotone: str | None = None
    through: tuple[float, float] | None = None

    # Other terms
    covariates: tuple[str, ...] = ()
    smooth: tuple[str, ...] = ()
    group: str | None = None
    separate: bool = False
    baseline: tuple[
        tuple[str, str], ...
    ] = ()  # a factor's column, and the level that others are compared with
    offset: str | None = None
    exposure: str | None = None  # its logarithm is an offset
    season: float | None = None
    harmonics: int | None = None
    lags: int = 0

    # The outcome
    family: str = "gaussian"
    log_y: bool = False
    event: str | None = None  # the label whose probability is modelled

    # The estimator; None is the shape's own
    estimator: str | None = None

    # The errors
    errors: str = "auto"
    weights: str | None = None
    se: str | None = None
    counts: str | None = None  # how many cases a row stands for
    cluster: str | None = None  # the subject that a row belongs to
    time: str | None = None  # what orders the rows, when x does not

    # The values of the `Parameter`s that the shape, the estimator and the error model declare, by name
    settings: tuple[tuple[str, Setting], ...] = ()

    @classmethod
    def of(cls, **options: Any) -> "Spec":
        return cls().updated(**options)

    def get(self, name: str) -> Any:
        """The value of an option, whether it is a field or a setting. None for a setting that is not set."""
        return getattr(self, name) if name in DEFAULTS else dict(self.settings).get(name)

    def updated(self, **options: Any) -> "Spec":
        """With these options changed. None restores an option's default."""
        settings = dict(self.settings) | {k: v for k, v in options.items() if k not in DEFAULTS}
        changes = {k: DEFAULTS[k] if v is None else v for k, v in options.items() if k in DEFAULTS}
        kept = tuple((name, settings[name]) for name in sorted(settings) if settings[name] is not None)
        return replace(self, settings=kept, **changes)

    @property
    def options(self) -> dict[str, Any]:
        """The options that are set, from which `Spec.of` makes this spec again."""
        own = {name: getattr(self, name) for name in DEFAULTS}
        return {k: v for k, v in own.items() if v != DEFAULTS[k]} | dict(self.settings)

    def columns_in(self, role: str) -> tuple[str, ...]:
        value = getattr(self, role)
        if ROLES[role].several:
            return value
        return () if value is None else (value,)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that this model reads, besides x and y."""
        return tuple(dict.fromkeys(name for role in ROLES for name in self.columns_in(role)))

    def renamed(self, rename: Callable[[str], str | None]) -> "Spec":
        """With each column under its new name. A column whose new name is None leaves the model."""
        changes: dict[str, Any] = {}
        for role in ROLES.values():
            names = tuple(new for old in self.columns_in(role.name) if (new := rename(old)) is not None)
            changes[role.name] = names if role.several else next(iter(names), None)
        baseline = tuple((new, level) for old, level in self.baseline if (new := rename(old)) is not None)
        separate = self.separate and changes["group"] is not None
        return replace(self, baseline=baseline, separate=separate, **changes)

    @property
    def estimated(self) -> tuple[int, ...]:
        """The indices of the knots that were chosen by looking at the data."""
        if self.knots_from in ("given", "placeholder"):
            return ()
        given = self.given_knots
        return tuple(j for j, knot in enumerate(self.knots or ()) if knot not in given)

    @property
    def given_knots(self) -> tuple[float, ...]:
        """The knots that were fixed in advance."""
        knots = self.knots or ()
        fixed = knots if self.knots_from == "given" else (*self.fixed, self.intervention)
        return tuple(knot for knot in knots if knot in fixed)

    def with_knots(self, knots: Iterable[float]) -> "Spec":
        """On other knots. One that takes the place of another has its kind and its owner."""
        old, new = self.knots or (), tuple(sorted(knots))
        gone, added = [knot for knot in old if knot not in new], [knot for knot in new if knot not in old]
        origins = dict(zip(added, gone, strict=True)) if len(added) == len(gone) else {}
        jumps = tuple(knot for knot in new if origins.get(knot, knot) in self.jumps)
        levels = dict(self.owners)
        owners = tuple(
            (knot, levels[origin]) for knot in new if (origin := origins.get(knot, knot)) in levels
        )
        first = next((knot for knot in new if origins.get(knot, knot) == self.intervention), None)
        return replace(
            self,
            knots=new,
            jumps=jumps,
            owners=owners,
            intervention=first,
            n_knots=None,
            df=None,
            placement=None,
        )

    def count_beside(self, kept: Iterable[float]) -> int:
        """How many other knots a curve has. Where groups have their own, the most that any has."""
        levels = dict(self.owners)
        counts = Counter(
            levels.get(knot) for knot in set(self.knots or ()).difference(kept, [self.intervention])
        )
        return counts.pop(None, 0) + max(counts.values(), default=0)

    def search_spec(self, count: int | str | None = None, keep: tuple[float, ...] | None = None) -> "Spec":
        """The spec that searches for `count` knots beside those to `keep`.

        By default it keeps the knots that were fixed in advance, and searches again for the others. So it is
        the same wherever those lie.
        """
        if count is None and not self.estimated:
            return self
        keep = self.given_knots if keep is None else keep
        if self.intervention is not None:
            keep = tuple(sorted({*keep, self.intervention}))
        return replace(
            self.with_knots(keep),
            fixed=tuple(knot for knot in keep if knot in self.given_knots),
            find_knots=self.count_beside(keep) if count is None else count,
            knots_from="searched",
        )


DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Spec) if field.name != "settings"}
