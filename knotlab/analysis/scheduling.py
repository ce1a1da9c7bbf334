"""Work on a lab that may outlast a request, and the quick fits of a gesture."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.fitting import fit_model
from knotlab.models.rules import checked
from knotlab.models.search.refits import needs_refits
from knotlab.models.spec import Spec
from knotlab.runtime import jobs
from knotlab.runtime.cache import RESULTS
from knotlab.runtime.scheduler import reserve

from . import footprint
from .lab import Lab
from .state import Card

T = TypeVar("T")
_checked = lru_cache(1024)(checked)  # every frame of a drag asks about one spec
MOST_SEARCHED = 8  # knots
LIVE_ROWS = 3000  # up to here, the figures that need every row follow a drag


def is_dear_to_search(spec: Spec) -> bool:
    """Whether so many knots were placed by hand that searching for them all waits to be asked for."""
    return spec.knots_from != "searched" and spec.count_beside(spec.given_knots) > MOST_SEARCHED


def run_job(lab: Lab, name: Hashable, spec: Spec, compute: Callable[[], T], size: int = 0) -> T:
    """`compute()` as a job, which raises `Pending` until it is done. `size` is the result's, in bytes."""

    def admitted() -> T:
        reserve(memory)
        return compute()

    try:
        memory = footprint.of_job(lab.observations(spec), spec)
    except KnotlabError:  # work on the table, for which no model is needed
        memory = footprint.of_view(len(lab.table.frame))
    with jobs.time_left() as wait:
        return jobs.result((name, lab.key, spec), admitted, lab.browser, wait, size)


def cached_result(lab: Lab, name: Hashable, spec: Spec) -> Any:
    """What `run_job` has already computed, or None."""
    return RESULTS.peek((name, lab.key, spec))


def with_knot_at_its_best(lab: Lab, card: Card) -> Fit | None:
    """Where `card` has one knot moved and a search is instant: the fit with that knot in its best place.

    A drag judges the noise from it, so that neither a bad start nor any other changes what a position shows.
    """
    before, spec = lab.analysis.card(card.id).spec, card.spec
    rows, others = lab.observations(before), tuple(k for k in spec.knots or () if k in (before.knots or ()))
    one_moved = len(others) + 1 == len(spec.knots or ()) == len(before.knots or ())
    plain = rows.family.least_squares and rows.groups == 1 and not (spec.estimator or needs_refits(spec))
    if not (one_moved and plain and rows.n <= LIVE_ROWS and spec.intervention is None and not spec.jumps):
        return None
    try:
        return lab.fit(_checked(spec.search_spec(1, keep=others)))
    except KnotlabError:
        return None


def preview_fit(lab: Lab, card: Card) -> Lab:
    """The lab with a card as an unfinished gesture has changed it."""
    before, spec = lab.fit(lab.analysis.card(card.id).spec), card.spec
    if spec.estimator and spec.knots != before.spec.knots:  # its penalty is held until the release
        spec = replace(
            before.resolved_spec.with_knots(spec.knots or ()), knots_from=spec.knots_from, fixed=spec.fixed
        )
    held = with_knot_at_its_best(lab, card) or before
    reserve(footprint.of_frame(before.observations, spec))
    return lab.with_preview(card, fit_model(before.observations, spec, held=held))


def fitted_lab(lab: Lab) -> Lab:
    """`lab` with its models fitted, for a frame. Where they have yet to be, that is deferred to a job.

    The lab then holds them, so a frame reserves no memory for them, and is answered even if the cache cannot
    keep them.
    """

    def fit_all() -> Lab:
        _ = lab.table, lab.fits
        return lab

    return fit_all() if lab.is_fitted else jobs.run_request(("fits", lab.analysis), fit_all, lab.browser)
