"""The fit that `knotlab.fit` returns. docs/api.md is its manual."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from knotlab.models import breaks
from knotlab.models.arrays import Array
from knotlab.models.breaks.counts import knot_counts
from knotlab.models.breaks.description import general_model
from knotlab.models.diagnostics import partial
from knotlab.models.diagnostics.findings import findings
from knotlab.models.diagnostics.paths import coefficient_path
from knotlab.models.diagnostics.smoothness import smooths
from knotlab.models.fits import BasisFit, has_basis
from knotlab.models.fits import Fit as Model
from knotlab.models.fits.intervals import t_critical
from knotlab.models.fitting import observations_for, with_knots
from knotlab.models.inference import crossings, differences, nested, prediction, slopes
from knotlab.models.inference.changes import find_changes
from knotlab.models.inference.crossings import Solutions
from knotlab.models.inference.forecast import forecast
from knotlab.models.inference.group_knots import knot_test
from knotlab.models.inference.posterior import breakpoint_posterior
from knotlab.models.inference.quantiles import other_quantiles
from knotlab.models.inference.scales import term_ratios
from knotlab.models.inference.shape_tests import TESTS, shape_tests
from knotlab.models.observations.axis import Axis
from knotlab.models.rules import break_test_refusal, checked
from knotlab.models.search.profile import landscape
from knotlab.models.spec.parameters import Parameter
from knotlab.models.validation import complexity, selection
from knotlab.models.validation.cross_validation import cross_validate
from knotlab.models.validation.scores import held_out_scores

from . import formats
from .analysis.formula import with_logs
from .analysis.frames import as_frame, typed_column
from .analysis.questions import PROBES, Question
from .analysis.requests import Request, as_tuple
from .errors import KnotlabError
from .export.answers import answer
from .export.changes import ChangeReport
from .export.formulas import formulas
from .export.notation import Exact, Latex, Notation
from .export.notebook import notebook_html
from .export.spreadsheet import Spreadsheet

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

NOTATIONS = {"text": Notation, "exact": Exact, "latex": Latex, "spreadsheet": Spreadsheet}
NOTATION = Parameter("notation", "Notation", "choice", choices=dict.fromkeys(NOTATIONS, ""))

QUESTION = Parameter("question", "Question", "choice", choices=dict.fromkeys(PROBES, ""))


class Fit:
    """A fitted model. Everything beyond its coefficients is computed when asked for."""

    def __init__(self, model: Model, request: Request, notes: list[str]) -> None:
        self._model, self._request, self._notes = model, request, notes
        self._axis = model.observations.axis

    def __repr__(self) -> str:
        model = self._model
        return f"<Fit {model.spec.model}: {self._request.y} on {self._request.x}, {model.n:,} rows>"

    @property
    def options(self) -> dict[str, Any]:
        """x, y, the model and its options as they were asked for, whether directly or by a formula."""
        request = self._request
        return {"x": request.x, "y": request.y, "model": request.spec.model} | request.spec.options

    def _repr_html_(self) -> str:
        return notebook_html(self._model, self.notes)

    def _new_rows(self, rows: Any) -> pd.DataFrame:
        """The columns that the model reads. The others may be of any type."""
        frame, known = with_logs(as_frame(rows), self._request.logged), self._model.observations.frame
        columns = {name: typed_column(frame, name).array for name in frame if name in known}
        return pd.DataFrame(columns, index=frame.index, copy=False)

    # The three tables and prediction

    def summary(self) -> Mapping[str, Any]:
        """n, r2, aic and the other figures, each computed when first read; `None` where not defined."""
        return self._model.summary()

    def terms(self) -> pd.DataFrame:
        """The coefficients, in the units of the data."""
        return self._model.terms()

    def ratios(self) -> pd.DataFrame:
        """`terms()` with odds or rate ratios and their intervals. A spline's basis terms have none."""
        return term_ratios(self._model)

    def vcov(self) -> pd.DataFrame:
        """The covariance of `terms()`."""
        return self._model.vcov() if has_basis(self._model) else pd.DataFrame()

    def rows(self) -> pd.DataFrame:
        """The fitted value, residual and influence of each row used, under the table's index."""
        return self._model.rows()

    def predict(self, frame: Any, interval: str = "confidence", level: float = 0.95) -> pd.DataFrame:
        """The mean response of new rows, with its confidence interval or their prediction interval."""
        rows = self._new_rows(frame)
        return self._model.predict(rows, interval, level).assign(**other_quantiles(self._model, rows))

    def prediction_table(self, frame: Any, level: float = 0.95) -> pd.DataFrame:
        """Both intervals, and a note on each row that is extrapolated, incomplete or has an unseen level."""
        return prediction.prediction_table(self._model, self._new_rows(frame), level)

    def forecast(self, steps: int = 12, level: float = 0.95) -> pd.DataFrame:
        """Each group's steps after the last row, with the season, lags and errors carried forward."""
        return forecast(self._model, steps, level, self._request.selection.history)

    @property
    def notes(self) -> list[str]:
        """What was reinterpreted in the file, left out of the rows or dropped from the model."""
        left_out = self._request.selection.left_out.items()
        return [
            *self._notes,
            *(f"Left out {formats.count(n, 'row')}: {why}." for why, n in left_out),
            *self._model.notes,
            *filter(None, [self._model.errors_sentence]),
        ]

    # The curve

    def with_knots(self, knots: Iterable[Any]) -> "Fit":
        """A new fit with these knots, in a time that does not depend on the number of rows."""
        model = with_knots(self._model, as_tuple(knots))
        return Fit(model, replace(self._request, spec=model.spec), self._notes)

    def equation(self, notation: str = "text") -> str:
        """Rounded `text` or, with every digit, `exact`, `latex` or `spreadsheet`."""
        return str(NOTATIONS[NOTATION.checked(notation)](self._model))

    def formulas(self) -> dict[str, str]:
        """The model as a `patsy` and as an `R` formula, where those can write it."""
        return formulas(self._model)

    @property
    def has_segments(self) -> bool:
        return slopes.has_segments(self._model)

    def segments(self) -> pd.DataFrame:
        """The slope of each straight segment, then the change of slope at each knot."""
        return slopes.segments(self._model)

    def slope(self, x: Any) -> pd.DataFrame:
        """The curve's slope at each x, with its 95% interval."""
        return pd.DataFrame(vars(slopes.slope_curve(self._model, self._positions(x)))).rename(
            columns={"fit": "slope"}
        )

    def plot(self) -> "Figure":
        """The points, curve and band as a Plotly figure."""
        from plotly.graph_objects import Figure

        from knotlab.components.plot.figure import fit_figure

        return Figure(fit_figure(self._request.selection, self._model))

    # Questions. Separate curves each get their rows, after a column `group`.

    def _positions(self, x: Any) -> Array:
        return np.array([self._axis.position(value) for value in as_tuple(x)])

    def _with_dates(self, table: pd.DataFrame, *names: str) -> pd.DataFrame:
        """An interval of dates that is open at one end has NaT there."""
        if not self._axis.dated:
            return table
        return table.assign(**{k: self._axis.values(table[k].where(np.isfinite(table[k]))) for k in names})

    def contrast(self, x: Any, reference: Any, level: float = 0.95) -> pd.DataFrame:
        """The curve at each x less the curve at the reference; on a log scale, also their ratio."""
        table = differences.contrast(self._model, self._positions(x), self._positions(reference), level)
        return self._with_dates(table, "x", "reference")

    def average_slope(self, start: Any, end: Any, level: float = 0.95) -> pd.DataFrame:
        """The rise over the run; on a log scale, also the average percent change for one unit of x."""
        table = differences.average_slope(self._model, self._positions(start), self._positions(end), level)
        return self._with_dates(table, "start", "end")

    def effect(self, x: Any, level: float = 0.95) -> pd.DataFrame:
        """The curve less the trend before the intervention, continued to each x."""
        return self._with_dates(differences.effect(self._model, self._positions(x), level), "x")

    def _solutions(self, solve: Callable[[int], Solutions], level: float, heights: bool) -> pd.DataFrame:
        t_critical(1, level)  # refuses a bad level, which would otherwise become a key of the fit's cache
        names = ["estimate", "lower", "upper", *([] if heights else ["height"])]

        def table_of(group: int) -> pd.DataFrame:
            return pd.DataFrame(list(map(vars, solve(group).found)), columns=names, dtype=float)

        return self._with_dates(differences.by_group(self._model.observations, table_of, heights), *names[:3])

    def peak(self, kind: str = "max", level: float = 0.95) -> pd.DataFrame:
        """Each local maximum or minimum inside the data, with its interval in x and its height."""
        return self._solutions(
            lambda group: crossings.peak(self._model, kind, group, level), level, heights=False
        )

    def inverse(self, y: Any, level: float = 0.95) -> pd.DataFrame:
        """Each x inside the data at which the curve passes y, with its interval."""
        target = _parse_y(y)
        return self._solutions(
            lambda group: crossings.inverse(self._model, target, group, level), level, heights=True
        )

    def plateau(self, level: float = 0.95) -> pd.DataFrame:
        """The height of the level segment of a plateau or threshold model."""
        return differences.plateau(self._model, level)

    def shape_tests(self) -> pd.DataFrame:
        """Wald tests for any effect of x, and then for non-linearity."""
        table = pd.DataFrame(map(asdict, shape_tests(self._model)))
        return table.assign(test=TESTS)[["test", *table.columns[1:], "text"]]

    def ask(self, question: str, *values: Any) -> str:
        """The answer in words. `question` is a method's name, or "trough", and `values` are its arguments."""
        kind = QUESTION.checked(question)
        if len(values) != len(names := PROBES[kind]):
            raise KnotlabError(f"The question {kind} takes {formats.listing(names) or 'no value'}.")
        probes = (
            _parse_y(v) if k == "y" else self._axis.position(v) for k, v in zip(names, values, strict=True)
        )
        return str(answer(self._model, Question(kind, tuple(probes))))

    # Breaks

    @property
    def has_break_test(self) -> bool:
        return break_test_refusal(self._model.spec) is None

    def changes(self) -> dict[str, Any]:
        """Where the trend changes, whatever the shape: `headline`, `details`, `method` and `changes`."""
        spec, obs = general_model(self._model.spec), self._model.observations
        report = ChangeReport(find_changes(observations_for(obs, spec), spec))
        words = {"headline": report.headline, "details": " ".join(report.details), "method": report.method}
        return words | {"changes": report.table()}

    def breakpoints(self) -> pd.DataFrame:
        """Each found knot with its 95% confidence set, from lower to upper, perhaps in `pieces`."""
        found, values = breaks.breakpoints(self._model), self._axis.values
        table = pd.DataFrame(
            {k: values([getattr(each, k) for each in found]) for k in ("estimate", "lower", "upper")}
        )
        table["se"] = [each.se for each in found]
        if self._model.spec.owners:
            table.insert(0, "group", [each.group for each in found])
        table["pieces"] = [[tuple(values(piece)) for piece in each.pieces] for each in found]
        return table.assign(
            on_limit=[each.on_limit for each in found], method=[each.method for each in found]
        )

    def break_test(self, more: bool = False) -> dict[str, Any]:
        """Is there a break or, with `more`, one more than this fit has? Valid after searching."""
        return asdict(breaks.break_test(self._model, more))

    def _fit_with_knot(self, index: int) -> BasisFit:
        count = len(self._model.spec.knots or ())
        if not has_basis(self._model) or index not in range(count):
            raise KnotlabError(f"There is no knot {index}: this fit has {count}, counted from 0.")
        return self._model

    def landscape(self, index: int = 0) -> pd.DataFrame:
        """The error for each position of one knot, with the others held."""
        found = landscape(self._fit_with_knot(index), index)
        return pd.DataFrame({"x": self._axis.values(found.x), "error": found.error, "allowed": found.allowed})

    def knot_counts(self) -> pd.DataFrame:
        """What `find_knots="auto"` weighs: each count's best knots and criteria, and its choice."""
        asked = checked(self._model.spec.search_spec("auto", keep=()))
        table = pd.DataFrame(map(vars, knot_counts(self._model.observations, asked)))
        table["knots"] = [list(self._axis.values(knots)) for knots in table["knots"]]
        return table

    def breakpoint_posterior(self, index: int = 0) -> pd.DataFrame:
        """For a Bayesian fit, the posterior density of one knot's position."""
        found = breakpoint_posterior(self._fit_with_knot(index), index)
        return pd.DataFrame({"x": self._axis.values(found.x), "density": found.density})

    # Other terms and diagnostics

    def partial_residuals(self) -> pd.DataFrame:
        """A column for each predictor, centred as in R, under the table's index."""
        model, rows = self._model, self._model.observations
        columns = {
            name: rows.in_frame_order(partial.partial_residuals(model, j).residuals)
            for j, name in enumerate(partial.predictors(model))
        }
        return pd.DataFrame(columns, index=rows.frame.index)

    def smooths(self) -> pd.DataFrame:
        """Each smooth's edf, and whether its basis is large enough."""
        return smooths(self._model)

    def findings(self) -> list[str]:
        """What stands out in the residuals, in plain words."""
        return [
            f"{each.text} Remedy: {each.remedy.label}." if each.remedy else each.text
            for each in findings(self._model)
        ]

    def compare(self, other: "Fit") -> dict[str, Any]:
        """The F or likelihood-ratio test between two fits. Where none is valid, `method` is None."""
        if not isinstance(other, Fit):
            raise KnotlabError("compare takes another result of knotlab.fit.")
        return asdict(nested.compare(self._model, other._model))

    def knot_test(self) -> dict[str, Any]:
        """Whether the groups' own knots differ."""
        return asdict(knot_test(self._model))

    def group_test(self) -> dict[str, Any]:
        """Whether the groups' curves differ."""
        return asdict(nested.group_test(self._model))

    # Validation

    def cross_validate(self, folds: int = 10) -> dict[str, Any]:
        """The mean squared error and its standard error, choosing knots and penalties again in each fold."""
        found = cross_validate(self._model.observations, self._request.spec, folds, self._request.seed)
        if found.reason:
            raise KnotlabError(found.reason)
        return {"mse": found.error, "se": found.se, "folds": found.fold_errors.tolist()}

    def score(self, frame: Any = None) -> dict[str, float]:
        """n, mse, rmse, mae, r2, log_loss and auc on `frame` or, without one, on the held-out rows."""
        test = self._request.selection.test if frame is None else self._new_rows(frame)
        if test.empty:
            raise KnotlabError("There are no rows to score. Give some, or fit with holdout=0.2.")
        return {
            k: v for k, v in vars(held_out_scores(self._model, test)).items() if not isinstance(v, np.ndarray)
        }

    def complexity(self) -> pd.DataFrame:
        """Training and cross-validated error against the degree, the number of knots or the penalty."""
        return _error_table(
            complexity.complexity_curve(self._model.observations, self._model.spec, seed=self._request.seed)
        )

    def select_features(self, method: str = "recursive") -> pd.DataFrame:
        """Cross-validated error against the number kept, by `univariate`, `recursive` or `pcr`."""
        rows, spec = self._model.observations, self._model.spec
        curve = selection.select_features(rows, spec, method, seed=self._request.seed)
        return _error_table(curve).assign(covariates=[list(spec.covariates) for spec in curve.specs])

    def coefficient_path(self) -> pd.DataFrame:
        """The coefficients for each penalty, or each number of components."""
        if (found := coefficient_path(self._model)) is None:
            raise KnotlabError("Only ridge, lasso and pcr have a path. Fit with one of those estimators.")
        return pd.DataFrame(found.estimates, pd.Index(found.values, name=found.setting), found.names)


def _parse_y(y: Any) -> float:
    return Axis("y").position(y)


def _error_table(curve: complexity.ErrorCurve) -> pd.DataFrame:
    table = pd.DataFrame(
        {"value": curve.values, "training": curve.training, "held_out": curve.held_out, "se": curve.se}
    )
    return table.assign(best=table.index == curve.best)
