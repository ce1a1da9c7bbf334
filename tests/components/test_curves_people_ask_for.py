"""Groups' own knots, quantiles, resistant fits and constraints, through the page."""

import json

import numpy as np
import pytest

from tests.components.client import Client, problems
from tests.models.search.test_group_knots import table

TABS = ("fit", "break", "export")


def opened(frame):
    page = Client().upload(frame.to_csv(index=False))
    return page, page.lab.analysis.selected.id


def own_knots(page):
    return {level: knot for knot, level in page.lab.analysis.selected.spec.owners}


def check_every_tab(page):
    for tab in TABS:
        assert not problems(page.do("show", name="tab", value=tab).views())


def test_each_group_gets_a_handle_that_moves_its_knot_alone():
    page, card = opened(table())
    page.do("set_for_all", name="group", value="g").do("set_for_all", name="separate", value=True)
    found = own_knots(page.do("find_knots", card=card))
    assert list(found.values()) == pytest.approx([3, 5, 7], abs=0.3)
    check_every_tab(page)
    assert "change at different places" in json.dumps(page.do("show", name="tab", value="break").views())

    page.do("move_knot", card=card, knot=found["g00"], value=8.0)
    assert own_knots(page) == found | {"g00": 8.0}
    assert page.control("Knot 1 of g00 value")["value"] == "8"
    assert own_knots(page.do("settle_knot", card=card, knot=8.0)) == pytest.approx(found)
    assert len(own_knots(page.do("find_knots", card=card))) == 3

    spec = page.do("set_for_all", name="separate", value=False).lab.analysis.selected.spec
    assert (len(spec.knots), spec.owners) == (1, ())


def test_typed_quantiles_are_all_drawn():
    page, card = opened(table(places=(5,)))
    page.do("set_option", card=card, name="estimator", value="quantile")
    page.do("set_option", card=card, name="quantile", value="0.1, 0.5, 0.9").do("find_knots", card=card)
    scene = json.dumps(page.views()["scene"])
    assert '"10%"' in scene and '"90%"' in scene
    check_every_tab(page)


def test_a_resistant_fit_rings_the_rows_that_it_discounts():
    frame = table(places=(5,))
    frame.loc[7, "y"] += 50
    page, card = opened(frame)
    views = (
        page.do("set_option", card=card, name="estimator", value="resistant")
        .do("find_knots", card=card)
        .views()
    )
    (rings,) = (trace for trace in views["scatter"]["data"] if trace.get("name") == "Discounted")
    assert len(rings["x"]) == 1 or len(rings["x"]["bdata"]) <= 12
    check_every_tab(page)


@pytest.mark.parametrize("typed", ["0, 2", "(0,2)", "0; 2,0"])
def test_a_typed_point_constrains_the_curve(typed):
    page, card = opened(table(places=(5,)))
    page.do("set_option", card=card, name="through", value=typed).do(
        "set_option", card=card, name="monotone", value="increasing"
    )
    fit = page.lab.selected[1]
    assert fit.linear_mean(fit.observations.along(np.zeros(1))) == pytest.approx([2])
    check_every_tab(page)
