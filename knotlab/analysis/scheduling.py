"""Work on a lab that may outlast a request, and the quick fits of a gesture."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from knotlab.errors import KnotlabError
from knotlab.models.fitting import fit_model
from knotlab.models.spec import Spec
from knotlab.runtime import jobs
from knotlab.runtime.cache import RESULTS
from knotlab.runtime.scheduler import reserve

from . import footprint
from .lab import Lab
from .state import Card

T = TypeVar("T")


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


def preview_fit(lab: Lab, card: Card) -> Lab:
    """The lab with a card as an unfinished gesture has changed it."""
    before, spec = lab.fit(lab.analysis.card(card.id).spec), card.spec
    if spec.estimator and spec.knots != before.spec.knots:  # its penalty is held until the release
        spec = replace(
            before.resolved_spec.with_knots(spec.knots or ()), knots_from=spec.knots_from, fixed=spec.fixed
        )
    reserve(footprint.of_frame(before.observations, spec))
    fit = fit_model(before.observations, spec, before)
    fit.held = before.held or before
    return lab.with_preview(card, fit)


def fitted_lab(lab: Lab) -> Lab:
    """`lab` with its models fitted, for a frame. Where they have yet to be, that is deferred to a job.

    The job's lab holds its fits, so a later frame is answered even if the cache cannot keep them.
    """

    def fit_all() -> Lab:
        _ = lab.fits
        return lab

    return lab if lab.is_fitted else jobs.run_request(("fits", lab.analysis), fit_all, lab.browser)
