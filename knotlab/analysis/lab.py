"""An analysis with its data: the table, the rows that its models share, and their fits."""

import contextlib
import copy
from collections.abc import Hashable

from knotlab.data.reading import Table
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property
from knotlab.models.fits import Fit
from knotlab.models.fitting import fit_model
from knotlab.models.observations import Observations, variables_of
from knotlab.models.spec import Spec
from knotlab.runtime.cache import CACHE, Cache
from knotlab.runtime.scheduler import is_small, reserve

from . import footprint
from .rows import Selection, row_needs
from .state import Analysis, Card, View
from .tables import frame_bytes, identity, table_of

FRAME_BYTES = 20_000_000


class Lab:
    """Lives for one request. Everything that is worth keeping goes in the cache."""

    def __init__(self, analysis: Analysis, browser: str, cache: Cache = CACHE) -> None:
        self._cache = cache
        self.analysis, self.browser = analysis, browser
        self._observations: dict[Hashable, Observations] = {}
        self._fits: dict[Spec, Fit] = {}

    @property
    def view(self) -> View:
        return self.analysis.view

    def of(self, analysis: Analysis) -> "Lab":
        other = Lab(analysis, self.browser)
        if analysis.source == self.analysis.source and "table" in vars(self):
            other.table = self.table
        return other

    @cached_property
    def table(self) -> Table:
        table = table_of(self.analysis.source, self.browser)
        reserve(footprint.of_view(len(table.frame)))
        return table

    @cached_property
    def key(self) -> Hashable:
        """Labs with one key have the same rows."""
        a = self.analysis
        needs = frozenset(row_needs(c.spec) for c in a.visible)
        rows = a.x, a.y, needs, a.filters, a.excluded, a.holdout, a.seed, a.listed_split
        return frozenset([(identity(a.source, self.browser), *rows)])  # which remembers its hash

    @cached_property
    def selection(self) -> Selection:
        def common() -> Selection:
            return self.analysis.common_rows(self.table)

        return self._cache.get(("rows", self.key), common, lambda rows: frame_bytes(rows.frame))

    def observations(self, spec: Spec) -> Observations:
        def observe() -> Observations:
            if not set(self.analysis.rows_for([spec], self.table).frame) <= set(self.selection.frame):
                raise KnotlabError("This model needs columns that the visible models do not use. Show it.")
            reserve(footprint.of_variables(self.selection.training, spec))
            return Observations(self.selection.training, self.analysis.x, self.analysis.y, spec)

        def size(rows: Observations) -> int:
            return footprint.kept_by_rows(rows) + frame_bytes(rows.frame)

        if (variables := variables_of(spec)) not in self._observations:
            self._observations[variables] = self._cache.get(
                ("observations", self.key, variables), observe, size
            )
        return self._observations[variables]

    def fit(self, spec: Spec) -> Fit:
        if spec not in self._fits:
            rows = self.observations(spec)
            errors = footprint.of_using_fit(rows, spec)

            def compute() -> Fit:
                reserve(footprint.of_fitting(rows, spec))
                fit = fit_model(rows, spec)
                if not is_small(errors):  # now, so that no panel need wait for that much memory
                    with contextlib.suppress(KnotlabError):
                        fit.linear(rows.points(slice(1)))
                return fit

            fit = self._cache.get(("fit", self.key, spec), compute, footprint.kept_by_fit)
            reserve(errors if is_small(errors) else footprint.of_view(rows.n))
            self._fits[spec] = fit
        return self._fits[spec]

    @cached_property
    def is_fitted(self) -> bool:
        """Whether the cache has the rows and every visible model's fit."""
        specs = [card.spec for card in self.analysis.visible]
        keys: list[Hashable] = [("table", identity(self.analysis.source, self.browser)), ("rows", self.key)]
        keys += [("observations", self.key, variables_of(spec)) for spec in specs]
        return self._cache.has([*keys, *(("fit", self.key, spec) for spec in specs)])

    def with_edits(self, analysis: Analysis) -> "Lab":
        """The lab for a frame in which points have moved. Its rows and fits stay out of the shared cache."""
        other = Lab(analysis, self.browser, Cache(FRAME_BYTES))
        other.table = analysis.source.edits.applied(table_of(analysis.source.unedited, self.browser))
        return other

    def viewing(self, analysis: Analysis) -> "Lab":
        """The lab for an analysis that differs only in its view."""
        other = copy.copy(self)
        other.analysis = analysis
        return other

    def with_preview(self, card: Card, fit: Fit) -> "Lab":
        """The lab with a changed card selected, and `fit` standing for it. The cache is spared that fit."""
        other = copy.copy(self)
        other.analysis = self.analysis.with_card(card).with_view(selected=card.id)
        other._fits = self._fits | {card.spec: fit}
        return other

    def attempt(self, card: Card) -> Fit | KnotlabError:
        try:
            return self.fit(card.spec)
        except KnotlabError as error:
            return error

    @property
    def fits(self) -> list[tuple[Card, Fit]]:
        """Of the visible models that can be fitted."""
        attempts = ((card, self.attempt(card)) for card in self.analysis.visible)
        return [(card, fit) for card, fit in attempts if not isinstance(fit, KnotlabError)]

    @property
    def selected(self) -> tuple[Card, Fit]:
        if (card := self.analysis.selected) is None:
            raise KnotlabError("No model is showing. Add one, or show a hidden one.")
        return card, self.fit(card.spec)
