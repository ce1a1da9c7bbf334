import io
import zipfile

import numpy as np
import pytest

from knotlab.data import store as uploads
from tests.components.client import Client, problems, text_of

X, Y = np.array([1.0, 2, 3, 4, 5, 6, 7, 8]), np.array([2.0, 5, 4, 9, 8, 9, 13, 12])
CSV = b"a,b,who\n" + b"".join(b"%g,%g,p\n" % pair for pair in zip(X, Y, strict=True))


def sketch(page):
    return page.views()["scene"]["models"]["sketch"]


def slope(page):
    return page.lab.fit(page.lab.analysis.cards[0].spec).terms()["estimate"][1]


@pytest.fixture
def edited(store):
    """Row 0 is moved to (0.5, 7), row 3 deleted, and (10, 3) added."""
    page = Client().upload(CSV).do("select_model", card=1).do("explore", value="editing")
    page.do("move_point", row=0, value="0.5 7").do("add_point", value="9, 9").do("add_point", value="10, 3")
    return page.do("delete_point", row=8).do("delete_point", row=3)


EDITED_SLOPE = np.polyfit([0.5, 2, 3, 5, 6, 7, 8, 10], [7, 5, 4, 8, 9, 13, 12, 3], 1)[0]
DECLARED = "Edited by hand: 1 point moved and 1 point added."


def test_my_line_is_scored_and_glides_to_least_squares(store):
    page = Client().upload(CSV).do("explore", value="line")
    best = np.polyfit(X, Y, 1, full=True)[1][0]
    assert (
        sketch(page)["score"] == f"My line's sum of squares: {8 * Y.var():.4g}. The best line's: {best:.4g}."
    )
    frame = page.post("frame", {"action": "move_line", "handle": 1, "value": Y.mean() + 4.2}).json
    assert f"{np.square(Y - Y.mean() - (X - 2.4)).sum():.4g}." in frame["sketch"]["score"]
    assert sketch(page.do("best_line"))["score"].count(f"{best:.4g}") == 2


def test_the_squares_follow_a_knot(store):
    page = Client().upload(CSV).do("explore", value="squares")
    frame = page.post("frame", {"action": "move_knot", **page.knot(3), "value": 3.5}).json
    rss = np.linalg.lstsq(np.column_stack([X**0, X, np.maximum(X - 3.5, 0)]), Y)[1][0]
    assert frame["sketch"]["score"] == f"Sum of squares: {rss:.4g}."


def test_edits_change_the_fits_and_never_the_upload(edited):
    assert slope(edited) == pytest.approx(EDITED_SLOPE)
    assert uploads.find(edited.lab.analysis.source.key, edited.browser).path.read_bytes() == CSV
    assert DECLARED in text_of(edited.views()["toolbar"])
    (ghost,) = sketch(edited)["curves"]
    np.testing.assert_allclose(ghost["y"], np.polyval(np.polyfit(X, Y, 1), ghost["x"]))
    assert slope(edited.do("remove_edits").do("restore")) == pytest.approx(np.polyfit(X, Y, 1)[0])


def test_a_frame_refits_every_model(store):
    page = Client().upload(CSV).do("explore", value="editing")
    frame = page.post("frame", {"action": "move_point", "row": 7, "value": "9 0"}, details=True).json
    for card, degree in (("1", 1), ("2", 2)):
        curve = frame["drawings"][card]["curves"][0]
        expected = np.polyval(np.polyfit([*X[:7], 9], [*Y[:7], 0], degree), curve["x"])
        np.testing.assert_allclose(curve["y"], expected, atol=1e-4)


def test_edits_travel_in_links_and_files_and_every_export_declares_them(edited):
    linked, saved = Client(), Client()
    linked.token = edited.post("share").json["link"]
    saved.do("open_saved", key=saved.store(edited.post("export", {"kind": "saved"}).data, "a.knotlab")["key"])
    for page in (linked, saved):
        assert slope(page) == pytest.approx(EDITED_SLOPE)
        assert DECLARED in text_of(page.views()["data"])
    for kind in (
        "figure",
        "comparison",
        "coefficients",
        "fitted",
        "predictions",
        "python",
        "r",
        "data",
        "report",
    ):
        assert DECLARED in edited.post("export", {"kind": kind}).text.replace("\\u003cbr\\u003e", " "), kind
    with zipfile.ZipFile(io.BytesIO(edited.post("export", {"kind": "workbook"}).data)) as book:
        assert any(DECLARED.encode() in book.read(name) for name in book.namelist())


def test_an_empty_table_takes_typed_points():
    page = Client().do("learn", value=":points")
    assert problems(page.views()) == []
    page.do("add_point", value="1990, 3")
    assert "error" not in page.post("frame", {"action": "move_point", "row": 0, "value": "1990 4"}).json
    page.do("add_point", value="2000\t8").do("add_point", value="2010 13")
    assert slope(page) == pytest.approx(0.5)
    assert page.views()["scatter"]["layout"]["xaxis"]["range"] == [1985, 2015]
    other = Client()
    other.do("open_saved", key=other.store(page.post("export", {"kind": "saved"}).data, "a.knotlab")["key"])
    assert other.lab.analysis.source == page.lab.analysis.source
    assert "not a point" in page.send("add_point", value="7")


def test_what_cannot_be_edited_says_why():
    assert "500 rows" in Client().do("open_sample", value="king_county").send("explore", value="editing")
    assert "test set" in Client().do("hold_out", value=0.2).send("explore", value="editing")


def test_the_weighted_terms_add_up_to_the_curve_and_leave_the_plot_alone():
    page = Client()
    before = page.views()["scatter"]
    views = page.do("show_basis", value=True).views()
    lines, curve = views["strip"]["lines"], views["scene"]["models"]["3"]["curves"][0]
    rise = np.array(curve["y"])[curve["inside"][0] : curve["inside"][1] + 1]
    np.testing.assert_allclose(np.sum([line["y"] for line in lines], axis=0), rise - rise[0], atol=1e-6)
    assert len({line["colour"] for line in lines}) == 2
    assert views["scatter"] == before
    hinge = page.do("show", name="weighted", value=False).views()["strip"]["lines"][1]
    np.testing.assert_allclose(hinge["y"], np.maximum(np.array(hinge["x"]) - 65, 0), atol=1e-9)
