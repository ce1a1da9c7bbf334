"""The fits of ../shared/reference/expected.json, as arguments to knotlab.fit."""

import json
from functools import cache

import numpy as np
import pandas as pd

import knotlab
from tests.shared import SHARED

HOUSE = ["SqFtLot", "Bathrooms", "Bedrooms", "BldgGrade"]
BOSTON = ["crim", "zn", "indus", "chas", "nox", "rm", "age", "dis", "rad", "tax", "ptratio", "black"]
RESPONSES = {
    "quantity": "Sales",
    "house": "AdjSalePrice",
    "mcycle": "accel",
    "wage": "wage",
    "down": "rate",
    "stagnant": "y",
    "boston": "medv",
    "nile": "flow",
}
DERIVED = {
    "house": lambda d: d.assign(w=1 / d.SqFtTotLiving),
    "wage": lambda d: d.assign(rich=d.wage > 250),
    "down": lambda d: d.assign(rate=d.cases / d.births, log_births=np.log(d.births)),
}


@cache
def expected(name):
    cases = json.loads((SHARED / "reference/expected.json").read_text())["cases"]
    return next(case for case in cases if case["id"] == name)


def reference_fit(name, **arguments):
    """The fit of a case's data, and the rows at which the case predicts."""
    case, topic = expected(name), name.split("_")[0]
    frame = DERIVED.get(topic, lambda d: d)(knotlab.read(SHARED / "reference" / case["data"]).frame)
    points = case["prediction"]
    fit = knotlab.fit(
        frame, **{"x": points["variable"], "y": RESPONSES[topic], "errors": "independent", **arguments}
    )
    return fit, pd.DataFrame({points["variable"]: points["x"], **(points["at"] or {})})
