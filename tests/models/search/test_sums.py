"""Running sums against direct fits, for every shape and kind of term."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from knotlab.models.design.design import Design
from knotlab.models.errors.autoregression import Autoregression
from knotlab.models.observations import Observations
from knotlab.models.search import sums as module
from knotlab.models.search.scan import rss_of_sets, scan
from knotlab.models.search.sums import RunningSums
from knotlab.models.search.working import WorkingProblem
from knotlab.models.spec import Spec

SHAPES = [
    {"model": "step"},
    {"model": "piecewise"},
    {"model": "piecewise", "jump": True},
    {"model": "piecewise", "flat": "first"},
    {"model": "piecewise", "flat": "last"},
    {"model": "piecewise", "flat": "last", "jump": True},
    {"model": "bspline", "degree": 2},
    {"model": "bspline"},
    {"model": "natural"},
]
TERMS = [
    {},
    {"covariates": ("z", "g"), "weights": "w", "knots": (4.4,)},
    {"group": "g", "separate": True, "log_x": True, "covariates": ("z",)},
]


def table(tied):
    random = np.random.default_rng(3)
    x = random.uniform(1, 10, 150)
    columns = {"x": x.round(1) if tied else x, "z": random.normal(size=150) + np.sin(x)}
    columns |= {"w": random.uniform(0.5, 2, 150), "g": random.choice(["a", "b"], 150)}
    return pd.DataFrame(columns | {"y": np.cos(x) + random.normal(size=150)})


def direct(rows, spec, working, knots):
    knots = np.sort(np.append(rows.axis.transform(spec.knots or ()), knots))
    design = Design(rows, spec)
    design.basis = design.basis_at(knots)
    matrix, response = working.whiten(design.matrix(rows.points())), working.whiten(working.response)
    return np.square(response - matrix @ np.linalg.lstsq(matrix, response)[0]).sum()


@pytest.mark.parametrize("phi", [None, 0.7])
@pytest.mark.parametrize("terms", TERMS, ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sums_give_the_error_of_a_direct_fit(shape, terms, phi):
    spec = Spec.of(**shape, **terms)
    rows = Observations(table(tied=phi is None), "x", "y", spec)
    working = WorkingProblem.plain(rows)
    if phi:
        working = replace(working, autoregression=Autoregression(phi, 1.0 + np.arange(149) % 3))
    sums = RunningSums(Design(rows, spec), working, Design(rows, spec).basis.continuous)
    sets = rows.axis.transform([[2.03, 3.2, 7.7], [2.5, 6.21, 8.5]])
    sets[1, 0] = rows.t[30]
    assert_allclose(rss_of_sets(sums, sets), [direct(rows, spec, working, each) for each in sets], rtol=1e-8)
    gaps = np.array([[sums.cells.searchsorted(rows.t[j]) for j in (45, 70, 92)]])
    at, errors = scan(sums, sets[:1, [0, 2]], gaps)
    assert_allclose(errors[0], [direct(rows, spec, working, [*sets[0, [0, 2]], t]) for t in at[0]], rtol=1e-8)


def test_sums_keep_their_digits_when_x_spans_many_magnitudes():
    random = np.random.default_rng(1)
    x = np.exp(random.normal(0, 3, 400))
    spec = Spec(model="piecewise")
    rows = Observations(pd.DataFrame({"x": x, "y": np.log(x) + random.normal(size=400)}), "x", "y", spec)
    knots, working = rows.t[[20, 45, 380]], WorkingProblem.plain(rows)
    found = rss_of_sets(
        RunningSums(Design(rows, spec), working, Design(rows, spec).basis.continuous), knots[None]
    )
    assert_allclose(found, direct(rows, spec, working, knots), rtol=1e-8)


def test_sums_share_cells_rather_than_outgrow_their_memory(monkeypatch):
    monkeypatch.setattr(module, "MOST_SUMS", 600)
    spec = Spec(model="step")
    rows = Observations(table(tied=False), "x", "y", replace(spec, covariates=("z", "w")))
    working = WorkingProblem.plain(rows)
    sums = RunningSums(Design(rows, spec), working, Design(rows, spec).basis.continuous)
    assert len(sums.cells) == 75
    at = sums.middles[[10, 50]]
    assert_allclose(rss_of_sets(sums, at[None]), direct(rows, spec, working, at), rtol=1e-9)
