"""Errors, seasons and outcomes against the fits that make_r_fits.R writes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from knotlab import KnotlabError
from tests.models.tables import fitted

SAVED = json.loads(Path(__file__).with_name("r_fits.json").read_text())
FRAME, FITS = pd.DataFrame(SAVED["table"]).assign(log_w=lambda d: np.log(d.w)), SAVED["fits"]
COUNTS = {"y": "count", "family": "poisson", "covariates": ["z"]}


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("hc3", {"covariates": ["z"], "weights": "w", "errors": "robust"}, 1e-8),
        ("season", {"season": 12}, 1e-8),
        ("season_ar1", {"season": 12, "errors": "ar1"}, 1e-5),
        ("hc3_poisson", COUNTS | {"errors": "robust"}, 1e-6),
        ("newey_west_poisson", COUNTS | {"errors": "newey_west", "lag": 3}, 1e-6),
        ("quasipoisson", COUNTS | {"y": "clumped"}, 1e-6),
    ],
)
def test_coefficients_and_their_errors_match(name, options, tolerance):
    terms = fitted(FRAME, **{"errors": "independent"} | options).terms()
    for column in ("estimate", "se"):
        assert_allclose(terms[column], FITS[name][column], rtol=tolerance)


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("gam_weighted", {"smooth": ["z"], "weights": "w"}, 1e-3),
        ("gam_ar1", {"k": 8, "errors": "ar1"}, 1e-3),
        ("bam_poisson", COUNTS | {"offset": "log_w"}, 1e-3),
        ("bam_binomial", COUNTS | {"y": "yes", "family": "binomial"}, 1e-3),
        # mgcv's gam optimises a Laplace approximation, and not each working model.
        ("gam_poisson", COUNTS | {"offset": "log_w"}, 2e-2),
        ("gam_binomial", COUNTS | {"y": "yes", "family": "binomial"}, 2e-2),
    ],
)
def test_gam_matches_mgcv(name, options, tolerance):
    fit = fitted(FRAME, "gam", **options)
    assert fit.edf == pytest.approx(FITS[name]["edf"], rel=tolerance)
    assert_allclose(fit.fitted, FITS[name]["fitted"], rtol=tolerance, atol=tolerance)


def test_separation_that_r_reports_as_a_number_is_refused():
    assert FITS["separated"]["se"][-1] > 1000
    with pytest.raises(KnotlabError, match="separate"):
        fitted(FRAME, y="split", family="binomial", covariates=["g"])
