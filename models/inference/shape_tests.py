"""Does x matter at all, and is the curve other than straight? The Wald tests of rms's anova."""

from dataclasses import replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..estimators import estimator_of
from ..fits import BasisFit, Fit, has_basis
from ..fitting import refit
from ..rules import checked, is_constrained, stray_settings
from .nested import HypothesisTest, wald_test

TESTS = ("any effect", "non-linearity")
STAND_IN_DF = 4  # Harrell's advice for all but small tables
POINTS_IN_PIECE = 12


def shape_tests(fit: Fit) -> tuple[HypothesisTest, HypothesisTest]:
    """With separate curves, that every one of them is level, and then that every one is straight."""
    if not has_basis(fit) or _was_chosen(fit):
        return _on_a_fixed_spline(fit)
    x, y = fit.observations.axis.label, fit.observations.y_label
    level, straight = (_departures(fit, degree) for degree in (0, 1))
    overall = HypothesisTest("This curve is level, so there is no effect to test. Give it a knot or a slope.")
    if len(level):
        sentences = f"{y} is associated with {x}", f"{y} is not clearly associated with {x}"
        overall = wald_test(fit.uncertainty, level, sentences)
    if not len(straight):
        return overall, HypothesisTest("A straight line has no non-linearity to test. Fit a natural spline.")
    if len(level) - len(straight) < fit.observations.groups:
        return overall, HypothesisTest("This shape cannot be a sloping line, so it has no test against one.")
    sentences = (
        "The curve departs from a straight line",
        "The curve does not clearly depart from a straight line",
    )
    return overall, wald_test(fit.uncertainty, straight, sentences)


def _was_chosen(fit: BasisFit) -> bool:
    """Whether the data shaped the curve in a way that Wald's test does not allow for."""
    estimator = fit.estimator
    return bool(fit.spec.estimated or estimator.smooths or not estimator.tests or is_constrained(fit.spec))


def _departures(fit: BasisFit, degree: int) -> Array:
    """Independent contrasts, all zero exactly when each curve is a polynomial in t of `degree`."""
    obs, design = fit.observations, fit.design
    edges = np.unique([obs.low, *design.knots, obs.high])
    t = (
        edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(POINTS_IN_PIECE) + 0.5) / POINTS_IN_PIECE
    ).ravel()
    powers = np.linalg.qr(np.vander(t - t.mean(), degree + 1))[0]
    x = obs.axis.inverse_transform(t)
    curves = np.array([design.curve(replace(obs.along(x, group), t=t)) for group in range(obs.groups)])
    curves[:, :, [j for j in fit.solution.aliased if j < design.curve_width]] = 0
    sizes = np.linalg.norm(curves, axis=(0, 1)).clip(1e-300)
    _, values, directions = np.linalg.svd(
        np.vstack(curves - powers @ (powers.T @ curves)) / sizes, full_matrices=False
    )
    return np.pad(directions[values > 1e-9] * sizes, [(0, 0), (0, design.width - design.curve_width)])


def _on_a_fixed_spline(fit: Fit) -> tuple[HypothesisTest, HypothesisTest]:
    spec, obs = fit.spec, fit.observations
    none = HypothesisTest("This curve has no valid test of its shape. Fit a natural spline with fixed knots.")
    if spec.smooth:
        return none, none
    estimator = spec.estimator if estimator_of(spec).tests else None
    plain = spec.with_knots(()).updated(model="natural", estimator=estimator, monotone=None, through=None)
    cleared = [*stray_settings(plain), "knots", "knots_from", "fixed", "boundary"]
    df = min(STAND_IN_DF, len(obs.distinct) - 1)
    try:
        spline = refit(obs, checked(plain.updated(**dict.fromkeys(cleared)).updated(df=df)))
    except KnotlabError:
        return none, none
    overall, bend = shape_tests(spline)
    why = f"Both tests use a natural spline with {df} df, since the data shaped this curve."
    return overall, replace(bend, text=f"{bend.text} {why}")
