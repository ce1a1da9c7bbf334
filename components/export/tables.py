"""The inspector's tables, with every digit, for the report and the workbook."""

import contextlib
from collections.abc import Callable

import pandas as pd

from knotlab.analysis.breaks import changes
from knotlab.analysis.comparison import held_out, validated, validation_waits
from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import forecast_of, inputs, predicted
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.simulator import fan
from knotlab.analysis.titles import title_of
from knotlab.errors import KnotlabError
from knotlab.export.changes import ChangeReport
from knotlab.export.design_matrix import design_rows
from knotlab.models.diagnostics.smoothness import smooths
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import has_basis
from knotlab.models.fits.summary import STATISTICS
from knotlab.models.inference.scales import RATIO_COLUMNS, term_ratios
from knotlab.models.inference.slopes import segments

SCORES = ("mse", "rmse", "mae", "r2", "log_loss", "auc")


def slow_work_wanted(lab: Lab) -> bool:
    return not validation_waits(lab, lab.selected[1])


def summary(lab: Lab) -> pd.DataFrame:
    values = lab.selected[1].summary()
    return pd.DataFrame(
        [{name: values[name] for name in STATISTICS if name not in ("knots", "loocv_mse")}], dtype=float
    )


def change_table(lab: Lab) -> pd.DataFrame | None:
    wanted = lab.view.challenge != "playing" and (slow_work_wanted(lab) or lab.selected[0].spec.estimated)
    return ChangeReport(changes(lab)).table() if wanted else None


def ratios(lab: Lab) -> pd.DataFrame | None:
    fit = lab.selected[1]
    return term_ratios(fit)[["term", *RATIO_COLUMNS]].dropna(subset="ratio") if fit.family.ratio else None


def smooth_table(lab: Lab) -> pd.DataFrame | None:
    card, fit = lab.selected
    return (
        run_job(lab, "smooths", card.spec, lambda: smooths(fit)) if estimator_of(fit.spec).smooths else None
    )


def validation(lab: Lab) -> pd.DataFrame | None:
    if not slow_work_wanted(lab):
        return None
    found = [(title_of(lab.analysis, card), validated(lab, card)) for card, _ in lab.fits]
    return pd.DataFrame([(name, each.error, each.se) for name, each in found], columns=["model", "mse", "se"])


def held_out_table(lab: Lab) -> pd.DataFrame | None:
    if not lab.analysis.holdout or lab.analysis.test == "hidden":
        return None
    scores = [(title_of(lab.analysis, card), held_out(lab, card)) for card, _ in lab.fits]
    rows = [(title, *(getattr(each, name) for name in SCORES)) for title, each in scores]
    return pd.DataFrame(rows, columns=["model", *SCORES])


def predictions(lab: Lab) -> pd.DataFrame | None:
    """Without the columns that the model does not read."""
    if not (lab.view.new_rows or lab.view.typed):
        return None
    found = predicted(lab, fit := lab.selected[1])
    return pd.concat(
        [found.given[[name for name in inputs(fit) if name in found.given]], found.results], axis=1
    )


def bias_and_variance(lab: Lab) -> pd.DataFrame | None:
    if not (lab.view.fan and lab.analysis.source.simulation):
        return None
    fans = [(title_of(lab.analysis, card), fan(lab, card)) for card, _ in lab.fits]
    return pd.DataFrame(
        [(name, f.bias, f.variance, f.bias + f.variance) for name, f in fans],
        columns=["model", "bias", "variance", "error"],
    )


TABLES: dict[str, Callable[[Lab], pd.DataFrame | None]] = {
    "Coefficients": lambda lab: lab.selected[1].terms(),
    "Ratios": ratios,
    "Slopes": lambda lab: segments(lab.selected[1]),
    "Summary": summary,
    "Smooths": smooth_table,
    "Changes": change_table,
    "Cross-validation": validation,
    "Held-out errors": held_out_table,
    "Bias and variance": bias_and_variance,
    "Predictions": predictions,
    "Forecast": lambda lab: forecast_of(lab, *lab.selected),
    "Design matrix": lambda lab: design_rows(fit) if has_basis(fit := lab.selected[1]) else None,
}


def inspector_tables(lab: Lab) -> dict[str, pd.DataFrame]:
    """Those that the analysis has. This raises `Pending` while any is being computed."""
    found = {}
    for title, make in TABLES.items():
        with contextlib.suppress(KnotlabError):
            if (table := make(lab)) is not None and len(table):
                found[title] = table
    return found
