"""An analysis with its data: the table, the rows that its models share, and their fits."""

import copy
from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from knotlab.data import store
from knotlab.data.reading import Table, read_table
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property
from knotlab.models.fits import Fit
from knotlab.models.fitting import fit_model
from knotlab.models.observations import Observations, variables_of
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec
from knotlab.runtime import jobs
from knotlab.runtime.cache import CACHE

from .rows import Selection, row_needs
from .state import Analysis, Card, Source, View

T = TypeVar("T")
QUICK_CELLS = 300_000  # rows × terms that least squares fits within a request
FIT_BYTES = 40  # for each row: what a fit comes to hold once its residuals and leverages are read
QUICK_BYTES = 300_000  # of a file that is read within a request


def identity(source: Source, browser: str) -> Hashable:
    """What the source's table is cached under. Every request passes here, so access is always checked."""
    if source.kind == "upload":
        return store.find(source.key, browser, source.name).key, source.options
    path = None if source.simulation else sample(source.key).path
    return source.simulation or (source.key, path and path.stat().st_mtime, source.options)


def _cached(
    key: Hashable, compute: Callable[[], T], size: Callable[[T], int], quick: Callable[[], bool]
) -> T:
    if (value := CACHE.peek(key)) is not None:
        return value
    if not quick():
        jobs.defer()
    return CACHE.get(key, compute, size)


def table_of(source: Source, browser: str) -> Table:
    upload = store.find(source.key, browser, source.name) if source.kind == "upload" else None

    def read() -> Table:
        if upload:
            return read_table(upload.path, source.options, upload.name)
        if path := sample(source.key).path:
            return read_table(path, source.options)
        if table := sample(source.key).table:
            return table
        simulation = source.simulation or sample(source.key).simulation
        assert simulation
        return Table(simulation.draw(), [], (), None, np.arange(1, simulation.n + 1))

    def quick() -> bool:
        path = upload.path if upload else sample(source.key).path
        return path is None or path.stat().st_size <= QUICK_BYTES

    return _cached(("table", identity(source, browser)), read, lambda table: _bytes(table.frame), quick)


def _bytes(frame: pd.DataFrame) -> int:
    return int(frame.memory_usage().sum()) + 8 * len(frame)


def _quick(rows: Observations, spec: Spec) -> bool:
    """Whether a first fit is done within its request."""
    cells = rows.n * (rows.z.shape[1] + 1)
    if not rows.family.least_squares:
        return cells <= jobs.SMALL_TABLE and not spec.estimator
    return cells <= (jobs.SMALL_TABLE if spec.estimator or not SHAPES[spec.model].has_basis else QUICK_CELLS)


class Lab:
    """Lives for one request. Everything that is worth keeping goes in the cache."""

    def __init__(self, analysis: Analysis, browser: str) -> None:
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
        return table_of(self.analysis.source, self.browser)

    @cached_property
    def key(self) -> Hashable:
        """Labs with one key have the same rows."""
        a = self.analysis
        needs = frozenset(row_needs(c.spec) for c in a.visible)
        rows = a.x, a.y, needs, a.filters, a.excluded, a.holdout, a.seed, a.listed_split
        return frozenset([(identity(a.source, self.browser), *rows)])  # which remembers its hash

    def _small(self) -> bool:
        return len(self.table.frame) <= jobs.SMALL_TABLE

    @cached_property
    def selection(self) -> Selection:
        def common() -> Selection:
            return self.analysis.common_rows(self.table)

        return _cached(("rows", self.key), common, lambda rows: _bytes(rows.frame), self._small)

    def observations(self, spec: Spec) -> Observations:
        def observe() -> Observations:
            if not set(self.analysis.rows_for([spec], self.table).frame) <= set(self.selection.frame):
                raise KnotlabError("This model needs columns that the visible models do not use. Show it.")
            return Observations(self.selection.training, self.analysis.x, self.analysis.y, spec)

        def size(rows: Observations) -> int:
            return 2 * rows.z.nbytes + 64 * rows.n + _bytes(rows.frame)

        if (variables := variables_of(spec)) not in self._observations:
            self._observations[variables] = _cached(
                ("observations", self.key, variables), observe, size, self._small
            )
        return self._observations[variables]

    def fit(self, spec: Spec) -> Fit:
        if spec not in self._fits:
            rows = self.observations(spec)
            compute, quick = partial(fit_model, rows, spec), partial(_quick, rows, spec)
            self._fits[spec] = _cached(("fit", self.key, spec), compute, lambda fit: FIT_BYTES * fit.n, quick)
        return self._fits[spec]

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
