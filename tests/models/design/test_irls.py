"""A start from pooled rows ends where statsmodels' iterations do."""

import numpy as np
import pytest
import statsmodels.api as sm

import knotlab
from knotlab.models.fitting import fit_model


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_glm_on_very_many_skewed_rows_matches_statsmodels_before_and_after_a_knot_moves(family):
    random = np.random.default_rng(2)
    x = random.lognormal(size=60_000)
    eta = np.minimum(x, 3) - 2
    y = random.binomial(1, 1 / (1 + np.exp(-eta))) if family == "binomial" else random.poisson(np.exp(eta))
    first = knotlab.fit(
        {"x": x, "y": y}, "x", "y", "piecewise", knots=[2], family=family, errors="independent"
    )
    before = first._model
    frame = fit_model(before.observations, before.spec.with_knots([4.0]), held=before)
    for knot, fit, digits in ((2, before, 7), (3, first.with_knots([3])._model, 7), (4, frame, 4)):
        matrix = np.column_stack([np.ones(len(x)), x, np.maximum(x - knot, 0)])
        expected = sm.GLM(y, matrix, getattr(sm.families, family.title())()).fit(
            tol=1e-13, tol_criterion="params"
        )
        assert fit.terms()["estimate"].to_numpy() == pytest.approx(expected.params, abs=1e-8)
        assert fit.deviance == pytest.approx(expected.deviance, rel=1e-11)
        scale = np.sqrt(fit.dispersion)
        assert fit.terms()["se"].to_numpy() == pytest.approx(expected.bse * scale, rel=10.0**-digits)
