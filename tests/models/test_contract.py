"""Every offered combination of shape, outcome, estimator and errors answers in the same way."""

import json
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from knotlab.models.diagnostics.findings import findings
from knotlab.models.diagnostics.partial import partial_residuals
from knotlab.models.diagnostics.residuals import classic_summary
from knotlab.models.errors import ERRORS
from knotlab.models.fits.fit import TERM_COLUMNS
from knotlab.models.inference.forecast import forecast
from knotlab.models.observations.families import FAMILIES
from knotlab.models.rules import ESTIMATOR, own_parameters, refusal
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec
from tests.models.tables import fitted, table

FRAME = table(80)
OUTCOMES = {"gaussian": "y", "binomial": "yes", "poisson": "count"}
SET = {"alpha": 0.02, "components": 1}  # choosing these is tested elsewhere, and is slow for a GLM


def offered():
    for model, family, estimator, errors in product(SHAPES, FAMILIES, ESTIMATOR.choices, ERRORS):
        chosen = None if estimator == "least_squares" else estimator
        covariates = ("z", "v") if SHAPES[model].has_basis else ()
        spec = Spec(model, family=family, estimator=chosen, errors=errors, covariates=covariates)
        if refusal(spec) is None:
            spec = spec.updated(**{p.name: SET[p.name] for p in own_parameters(spec) if p.name in SET})
            yield pytest.param(spec, id=f"{model}-{family}-{estimator}-{errors}")


@pytest.mark.parametrize("spec", list(offered()))
def test_fit_answers_with_its_tables_predictions_and_json(spec):
    fit = fitted(FRAME, x="time", y=OUTCOMES[spec.family], **spec.options)
    rows, predicted = fit.rows(), fit.predict(FRAME)
    assert list(fit.terms().columns) == TERM_COLUMNS
    assert np.isfinite(fit.terms()["estimate"].astype(float)).all()
    assert_allclose(predicted["fit"], rows["fitted"], atol=1e-9, equal_nan=False)
    assert_allclose(rows["fitted"] + rows["residual"], FRAME[OUTCOMES[spec.family]], atol=1e-9)
    assert rows["leverage"].sum() == pytest.approx(fit.edf, rel=1e-5)
    banded = spec.estimator in (None, "bayes", "quantile", "resistant")
    assert ((predicted["lower"] < predicted["fit"]) & (predicted["fit"] < predicted["upper"]) == banded).all()

    figures = {
        name: fit.summary()[name] for name in fit.summary() if fit.family.least_squares or name != "loocv_mse"
    }
    saved = json.loads(json.dumps({"summary": figures, "spec": fit.resolved_spec.options}, allow_nan=False))
    again = fitted(FRAME, x="time", y=OUTCOMES[spec.family], **saved["spec"])
    assert again.deviance == pytest.approx(saved["summary"]["deviance"], rel=1e-5)

    assert np.isfinite(forecast(fit, 2)["fit"]).all()
    assert np.isfinite(partial_residuals(fit).curves[0].fit).all()
    assert all(finding.text.endswith(".") for finding in findings(fit))
    assert "time" in classic_summary(fit)
