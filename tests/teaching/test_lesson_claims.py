"""What each lesson says, checked on what the student has on screen and, where it can be, by NumPy alone."""

import numpy as np
import pytest

from knotlab.analysis.breaks import changes
from knotlab.analysis.comparison import compare
from knotlab.analysis.simulator import fan
from knotlab.components.inspector.validate import error_curve
from knotlab.components.plot.extras import selected_extras
from knotlab.components.plot.scene import mean_along
from knotlab.data.lessons import lesson
from knotlab.export.changes import ChangeReport
from knotlab.models.inference.derivatives import derivatives
from knotlab.runtime import jobs
from tests.components.client import Client, text_of


class Student(Client):
    def __init__(self, key):
        super().__init__()
        self.key, self.step = key, -1
        self.next()

    def next(self):
        self.step += 1
        return self.do("learn", value=self.key, step=self.step)

    def is_right(self, value=""):
        self.do("answer_lesson", step=self.step, value=str(value))
        return "Right." in text_of(self.views()["lesson"])

    def says(self, words):
        step = lesson(self.key).steps[self.step]
        return words in f"{step.text} {step.task} {step.question.why}"

    def work(self, compute):
        return jobs.run_request(object(), lambda: compute(self.lab), self.browser, wait=120)

    def statistics(self, name):
        return [entry.statistics[name] for entry in self.work(compare).entries]

    @property
    def card(self):
        return self.lab.selected[0].id

    def columns(self, *names):
        return [self.lab.selection.training[name].to_numpy(float) for name in names]


def least_squares(y, *columns):
    """The coefficients and R²."""
    design = np.column_stack([np.ones(len(y)), *columns])
    coef = np.linalg.lstsq(design, y)[0]
    return coef, 1 - np.square(y - design @ coef).mean() / y.var()


def test_from_a_line_to_a_hinge():
    page = Student("1-line-to-hinge")
    x, y = page.columns("Quantity", "Sales")
    r2 = least_squares(y, x)[1]
    assert page.is_right(f"{r2:.2f}")
    assert page.says(f"{1 - r2:.0%}")
    assert not page.is_right(0.5)
    coef, r2 = least_squares(y, x, x**2)
    assert page.next().is_right(r2)
    assert np.polyval(coef[::-1], x).max() < y.max()
    r2, best = max((least_squares(y, x, np.maximum(x - k, 0))[1], k) for k in np.arange(40, 150, 0.25))
    assert page.next().says(f"At {best:g}, R² is {r2:.2f}")
    assert not page.do("move_knot", **page.knot(3), value=70.0).is_right()
    assert page.do("move_knot", **page.knot(3), value=best + 1).is_right()
    line, quadratic, hinge = page.next().do("find_knots", card=3).statistics("cv")
    assert hinge < quadratic / 2 < line
    assert page.statistics("edf")[2] == 4
    assert page.is_right("Piecewise")


def test_how_a_hinge_is_built():
    page = Student("2-how-a-hinge-is-built")
    x, y = page.columns("Quantity", "Sales")
    assert page.is_right(x[x > 89].min())
    _, slope, change = least_squares(y, x, np.maximum(x - 89, 0))[0]
    assert page.next().is_right(slope + change)
    assert page.says(f"{slope:.1f} − {-change:.1f} = −{-slope - change:.1f}")
    fit = page.next().lab.selected[1]
    bumps = fit.design.basis(fit.observations.t)[:, 1:]
    assert page.is_right((bumps > 1e-12).sum(axis=1).max())


def test_polynomials_and_splines():
    page = Student("3-polynomials-and-splines")
    x, y = page.columns("x", "y")
    r2 = [least_squares(y, *((x - 5) ** j for j in range(1, d + 1)))[1] for d in range(2, 11)]
    assert r2 == sorted(r2)
    assert page.next().statistics("edf") == [11, 7]
    assert page.says("7 parameters to the polynomial's 11")
    assert np.argmin(page.statistics("cv")) == 1
    assert page.is_right("Natural spline")
    spread = page.next().work(lambda lab: fan(lab, lab.analysis.cards[0])).curves.std(axis=0)
    assert min(spread[0], spread[-1]) > 1.5 * spread[30:70].max()
    assert page.is_right("At the ends")


def test_how_many_knots():
    page, r2, errors = Student("4-how-many-knots"), [], []
    for _ in range(10):
        r2, errors = r2 + page.statistics("r2"), errors + page.statistics("cv")
        page.do("add_knot", card=page.card)
    assert r2 == sorted(r2)
    assert page.says(f"lowest with {np.argmin(errors) + 1} knots")
    curve = page.next().work(lambda lab: error_curve(lab, *lab.selected))
    assert set(range(11)) <= set(curve.values)
    assert page.is_right(curve.values[curve.best])
    assert curve.held_out[[5, 7]].max() < 1.05 * curve.held_out[curve.best]
    few, some, many = page.next().work(lambda lab: [fan(lab, card) for card in lab.analysis.cards])
    assert some.bias + some.variance < min(few.bias + few.variance, many.bias + many.variance)
    assert many.bias < some.bias
    assert few.variance < some.variance
    assert page.is_right("4 knots")


def test_is_the_break_real():
    page = Student("5-is-the-break-real")
    assert ChangeReport(page.work(changes)).headline.startswith("No change stands out")
    (clear,) = page.next().work(changes).changes
    (noisy,) = page.do("simulate", name="noise", value="3").work(changes).changes
    assert noisy.place.lower < clear.place.lower < 6 < clear.place.upper < noisy.place.upper
    assert "bends smoothly" in ChangeReport(page.next().work(changes)).headline
    assert "around 1898" in ChangeReport(page.next().work(changes)).headline
    year, flow = page.columns("year", "volume")
    assert page.says(f"by {flow[year <= 1898].mean() - flow[year > 1898].mean():.0f} after 1898")
    assert page.is_right(1898)


def test_adjusting():
    page = Student("6-adjusting")
    price, *terms = page.columns("price", "bedrooms", "sqft_living", "grade")
    alone, adjusted = least_squares(price, terms[0])[0][1], least_squares(price, *terms)[0][1]
    assert page.says(f"{len(price)} sales")
    assert page.says(f"+${round(alone, -3):,.0f} to −${round(-adjusted, -3):,.0f}")
    shown = [fit.terms().iloc[1] for _, fit in page.lab.fits]
    assert [each["estimate"] for each in shown] == pytest.approx([alone, adjusted])
    assert shown[1]["lower"] < 0 < shown[1]["upper"]
    (smooth,) = page.next().work(selected_extras)
    assert mean_along(page.lab.selected[1], smooth.x[:1])[0] < smooth.y[0] - 20_000
    page.next().do("add_model", value="quadratic").do("add_model", value="bspline")
    assert np.argmax(page.statistics("r2")) == 2
    assert page.statistics("cv")[2] > page.statistics("cv")[0]
    parameters = page.next().do("add_model", value="gam").statistics("edf")
    assert page.says(f"The line uses {parameters[0]:g}")
    assert page.is_right(parameters[-1])


def test_ridge_and_lasso():
    page = Student("7-ridge-and-lasso")
    rows, plain = page.lab.selection, page.card
    assert page.says(f"only {len(rows.used)} homes to learn from. Another {len(rows.held_out)},")
    assert page.statistics("edf") == [13]
    assert page.statistics("cv")[0] > 2 * page.statistics("rmse")[0]
    page.next().do("duplicate_model", card=plain).do(
        "set_option", card=page.card, name="estimator", value="ridge"
    )
    assert page.statistics("cv")[1] < 0.75 * page.statistics("cv")[0]
    assert page.statistics("rmse")[1] > page.statistics("rmse")[0]
    page.next().do("duplicate_model", card=plain).do(
        "set_option", card=page.card, name="estimator", value="lasso"
    )
    assert page.is_right(np.count_nonzero(page.lab.selected[1].terms()["estimate"][1:]))
    assert (
        np.argmax(page.next().do("reveal_test").statistics("test_rmse"))
        == np.argmax(page.statistics("r2"))
        == 0
    )


def test_least_squares():
    page = Student("0-least-squares")
    x, y = page.columns("x1", "y1")
    total, r2 = np.square(y - y.mean()).sum(), least_squares(y, x)[1]
    assert page.says(f"{total:.2f}")
    assert f"{total:.2f}" in page.views()["scene"]["models"]["sketch"]["score"]
    assert page.next().is_right(total * (1 - r2))
    assert page.next().says(f"1 − {total * (1 - r2):.2f} / {total:.2f}")
    assert page.is_right(r2)


def test_leverage():
    page = Student("0-leverage")
    (x,) = page.columns("x1")
    middle, end = 1 / len(x) + (np.array([9, 14]) - x.mean()) ** 2 / np.square(x - x.mean()).sum()
    assert x.mean() == 9
    assert page.says(f"{middle:.2f} and {end:.2f}")
    for j in "1234":  # as Anscombe made them
        coef, r2 = least_squares(*(page.lab.table.frame[name + j].to_numpy() for name in "yx"))
        assert [*coef, r2] == pytest.approx([3, 0.5, 0.667], abs=0.003)
    x, y = page.next().columns("x3", "y3")
    assert page.is_right(least_squares(y[y < 12], x[y < 12])[0][1])
    assert (
        "residual 0, leverage 1.00" in page.next().views()["scene"]["models"]["sketch"]["points"][7]["label"]
    )
    assert page.is_right(1)


def test_continuity():
    page = Student("8-bends-and-continuity")
    for agreeing in range(4):
        fit = page.lab.selected[1]
        assert fit.edf == 8 - agreeing
        sides = np.linspace(0, 3.4, 9), np.linspace(3.6, 10, 9)
        left, right = (np.polyfit(x - 3.5, mean_along(fit, x), 3)[::-1] for x in sides)
        assert (np.abs(left - right) < 1e-8).tolist() == [order < agreeing for order in range(4)]
        for order in (1, 2):
            (_, before), (_, after) = derivatives(fit, order)
            assert (before[-1], after[0]) == pytest.approx(
                (order * left[order], order * right[order]), abs=0.05
            )
        assert page.is_right([8, "jumps", "The curvature", 5][agreeing])
        page.next()
