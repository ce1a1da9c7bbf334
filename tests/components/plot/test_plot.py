"""What the plot draws of many rows, and the figure that leaves the page."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtri

from knotlab.analysis import comparison
from knotlab.errors import KnotlabError
from tests.components.client import Client, nodes, text_of

RANDOM = np.random.default_rng(3)
MANY = pd.DataFrame({"x": RANDOM.normal(size=30_000), "y": RANDOM.standard_t(4, 30_000)})


def opened(frame):
    return Client().upload(frame.to_csv(index=False))


def rows_drawn(figure):
    """The points, and the rows that the shading stands for, whose logarithms have two decimals."""
    cells = [
        10**z for trace in figure["data"] if "z" in trace for row in trace["z"] for z in row if z is not None
    ]
    return len(figure["data"][0]["x"]), sum(cells)


def exported(page, **screen):
    return json.loads(page.post("export", {"kind": "figure", "screen": screen}).data)


def test_every_row_is_drawn_and_zooming_in_turns_shading_into_points():
    page = opened(MANY)
    figure = page.views()["scatter"]
    points, shaded = rows_drawn(figure)
    assert 1000 < points <= 2000 and points + shaded == pytest.approx(30_000, rel=0.003)
    assert {MANY["y"].idxmax(), MANY["x"].idxmin()} <= set(figure["data"][0]["customdata"])
    zoomed = exported(page, window=[0, 0.2], heights=[0, 1])
    assert rows_drawn(zoomed) == ((MANY["x"].between(0, 0.2) & MANY["y"].between(0, 1)).sum(), 0)
    assert zoomed["layout"]["xaxis"]["range"] == [0, 0.2]


def test_residual_plots_draw_every_row_and_the_qq_plot_has_true_quantiles_without_gaps():
    views = opened(MANY).do("select_model", card=1).do("show", name="tab", value="diagnostics").views()
    charts = {node["id"]["chart"]: node["figure"] for node in nodes(views["details"]) if "figure" in node}
    assert sum(rows_drawn(charts["Residuals against x"])) == pytest.approx(30_000, rel=0.003)
    drawn = charts["Normal Q–Q"]["data"][0]
    residuals = MANY["y"] - np.poly1d(np.polyfit(MANY["x"], MANY["y"], 1))(MANY["x"])
    leverage = 1 / 30_000 + (MANY["x"] - MANY["x"].mean()) ** 2 / (29_999 * MANY["x"].var())
    ranks = (residuals / np.sqrt(1 - leverage)).rank()
    np.testing.assert_allclose(drawn["x"], ndtri((ranks[drawn["customdata"]] - 0.5) / 30_000), atol=1e-9)
    assert np.diff([q for q in drawn["x"] if abs(q) < 3]).max() < 0.03


def test_binned_means_are_the_means_of_their_bins():
    frame = pd.DataFrame({"x": np.repeat([1.0, 2, 4, 8, 9], 40), "y": RANDOM.normal(size=200)}).sample(
        frac=1, random_state=1
    )
    figure = opened(frame).do("show", name="binned", value=True).views()["scatter"]
    bins = next(trace for trace in figure["data"] if trace["name"] == "Bins")
    np.testing.assert_allclose(bins["y"], frame.groupby("x")["y"].mean())
    np.testing.assert_allclose(bins["error_y"]["array"], 1.96 * frame.groupby("x")["y"].sem())


def test_the_shares_of_a_yes_no_outcome_are_adjusted_as_the_curve_is():
    x, z = RANDOM.uniform(0, 1, 20_000), RANDOM.normal(size=20_000)
    frame = pd.DataFrame({"x": x, "y": (RANDOM.uniform(size=20_000) < expit(-4 + x + 2 * z)) * 1, "z": z})
    page = opened(frame).do("select_model", card=1).do("set_for_all", name="covariates", value=["z"])
    bins = next(trace for trace in page.views()["scatter"]["data"] if trace["name"] == "Bins")
    assert frame["y"].mean() > 0.09
    np.testing.assert_allclose(bins["y"], expit(-4 + np.array(bins["x"])), rtol=0.3)


def test_a_predicted_point_sits_on_the_curve_that_is_shown():
    frame = MANY[:200].assign(z=lambda rows: rows["y"] + RANDOM.normal(size=200))
    page = (
        opened(frame)
        .do("set_for_all", name="covariates", value=["z"])
        .do("show", name="tab", value="predict")
    )
    views = page.do("type_value", name="z", value="5").views()
    star = next(trace for trace in views["scatter"]["data"] if trace["marker"]["symbol"] == "star")
    curve = views["scene"]["models"]["3"]["curves"][0]
    assert star["y"][0] == pytest.approx(np.interp(star["x"][0], curve["x"], curve["y"]))


def test_with_groups_colour_means_group():
    page = opened(MANY[:60].assign(g=["a", "b", "c"] * 20)).do("set_for_all", name="group", value="g")
    views = page.views()
    points = [trace["marker"]["color"] for trace in views["scatter"]["data"]]
    colours = {
        card: [curve["colour"] for curve in drawn["curves"]]
        for card, drawn in views["scene"]["models"].items()
    }
    assert colours.pop("3") == points
    assert not {colour for own in colours.values() for colour in own} & set(points)


def test_noise_makes_no_deep_valley_in_the_strip():
    def depth(key):
        strip = Client().do("open_sample", value=key).views()["strip"]
        return np.ptp([y for y in strip["y"] if y is not None]) / np.ptp(strip["scale"])

    assert depth("line") < 0.3 and depth("hinge") == pytest.approx(1)


def test_a_wide_table_opens_on_related_columns_and_its_equation_collapses():
    frame = pd.DataFrame(RANDOM.normal(size=(400, 150)), columns=[f"c{j}" for j in range(150)])
    page = opened(frame.assign(c7=frame["c3"] * 2, c90=frame["c90"] + frame["c40"]))
    assert (page.lab.analysis.x, page.lab.analysis.y) == ("c40", "c90") and page.control("x")["searchable"]
    views = page.do("set_for_all", name="covariates", value=[f"c{j}" for j in range(100, 140)]).views()
    assert "+ 40 more terms" in text_of(views["headline"]) and "40 chosen" in text_of(views["data"])


def test_the_figure_has_the_truth_the_basis_and_the_adjusted_curve():
    page = (
        Client()
        .do("open_sample", value="hinge")
        .do("show", name="truth", value=True)
        .do("show_basis", value=True)
    )
    assert {trace.get("name") for trace in exported(page)["data"]} >= {"truth", "x", "Piecewise"}
    page = opened(MANY[:50].assign(z=range(50))).do("set_for_all", name="covariates", value=["z"])
    figure = exported(page.do("show", name="adjusted", value=False))
    assert "adjusted" in {trace.get("name") for trace in figure["data"]}
    assert "the dashed one" in figure["layout"]["annotations"][-1]["text"].replace("<br>", " ")


def test_no_two_models_look_alike_in_the_figure():
    page = Client()
    for _ in range(8):
        page.do("duplicate_model", card=1)
    lines = [trace["line"] for trace in exported(page)["data"] if trace.get("showlegend")]
    assert len({(line["color"], line["dash"]) for line in lines}) == 12


def test_the_editor_sets_the_figures_words_limits_and_size():
    page = (
        Client()
        .do("style_figure", name="title", value="<b>Mine")
        .do("style_figure", name="size", value="column")
    )
    page.do("style_figure", name="equation", value=True).do("limit_figure", axis="y", end="from", value="0")
    layout = exported(page.do("style_figure", name="x_label", value="Units"), heights=[100, 3000])["layout"]
    assert (layout["width"], layout["yaxis"]["range"], layout["xaxis"]["title"]["text"]) == (
        340,
        [0, 3000],
        "Units",
    )
    assert layout["annotations"][-2]["text"].startswith("<b>&lt;b&gt;Mine</b><br>Sales = ")
    assert "95% confidence" in layout["annotations"][-1]["text"].replace("<br>", " ")
    assert "lower limit first" in page.send("limit_figure", axis="y", end="to", value="-5")


def test_the_report_and_the_workbook_hold_the_inspectors_tables():
    page = (
        Client()
        .do("open_sample", value="nile")
        .do("select_model", card=3)
        .do("hold_out", value=0.2)
        .do("reveal_test")
    )
    page.do("show", name="forecast", value=3).do("type_value", name="year", value="1900")
    report = page.post("export", {"kind": "report"}).text
    book = pd.read_excel(io.BytesIO(page.post("export", {"kind": "workbook"}).data), None, engine="openpyxl")
    for title in (
        "Comparison",
        "Coefficients",
        "Slopes",
        "Summary",
        "Changes",
        "Cross-validation",
        "Held-out errors",
        "Predictions",
        "Forecast",
        "Design matrix",
    ):
        assert f"<h2>{title}</h2>" in report and len(book[title]), title
    assert book["Forecast"]["year"].tolist() == [1971, 1972, 1973]


def test_a_test_that_ran_out_of_time_is_not_reported_as_failed(monkeypatch):
    def too_slow(fit):
        raise KnotlabError("This took longer than the server allows.")

    monkeypatch.setattr(comparison, "knots_supported", too_slow)
    page = (
        Client()
        .do("open_sample", value="hinge")
        .do("simulate", name="seed", value=987)
        .do("find_knots", card=3)
    )
    verdict = text_of(page.views()["comparison-panel"])
    assert "could not be tested. This took longer" in verdict and "does not support" not in verdict
