"""Every offered combination of shape, outcome, estimator and errors answers in the same way."""

import contextlib
import json
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from knotlab import KnotlabError, formats
from knotlab.analysis.questions import PROBES, Question, with_probes
from knotlab.export.answers import answer
from knotlab.models.diagnostics.findings import findings
from knotlab.models.diagnostics.partial import partial_residuals
from knotlab.models.diagnostics.residuals import classic_summary
from knotlab.models.errors import ERRORS
from knotlab.models.fits.fit import TERM_COLUMNS
from knotlab.models.inference import crossings, differences
from knotlab.models.inference.forecast import forecast
from knotlab.models.inference.shape_tests import shape_tests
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
    assert_answers_questions(fit, banded)


def assert_answers_questions(fit, banded):
    """Differences and solutions agree with the curve, and have an interval or a reason for none."""
    x, reason = np.array([10.0, 50.0]), differences.no_interval_reason(fit)
    eta = fit.linear_mean(fit.observations.along(x))
    rise = differences.contrast(fit, x[1:], x[:1]).iloc[0]
    assert rise["estimate"] == pytest.approx(eta[1] - eta[0], abs=1e-9)
    assert (rise["lower"] < rise["estimate"] < rise["upper"]) == (reason is None)
    assert (reason is None) == (banded and SHAPES[fit.spec.model].has_basis)
    slope = differences.average_slope(fit, x[:1], x[1:]).iloc[0]
    assert_allclose(40 * slope[["estimate", "lower"]], rise[["estimate", "lower"]], rtol=1e-5, atol=1e-7)
    middle = float(fit.response(eta.mean(keepdims=True))[0])
    if abs(rise["estimate"]) > 1e-9:
        solutions = crossings.inverse(fit, middle).found
        assert any(10 < each.estimate < 50 for each in solutions)
        assert all(each.at_knot or each.height == pytest.approx(middle, abs=1e-5) for each in solutions)
    refused = {"effect", *(["peak", "trough"] if fit.spec.model == "step" else [])}
    for kind in PROBES:
        with pytest.raises(KnotlabError) if kind in refused else contextlib.nullcontext():
            text = str(answer(fit, with_probes(Question(kind), fit)))
            assert text.endswith(".") and "nan" not in text and formats.MISSING not in text
    assert all(0 <= test.p_value <= 1 or test.method is None for test in shape_tests(fit))
