"""The Break tab gives one answer about the data, whatever the model and wherever its handles are."""

import re

import numpy as np
import pytest

import knotlab
from knotlab.analysis.breaks import intervals, optimum
from knotlab.data.samples import HERE
from knotlab.data.samples.generated import texts, yearly_rates
from knotlab.data.simulation import Simulation
from tests.components.client import Client, nodes

# The simulations' truths are in data/simulation.py. The Nile's is Cobb's (1978), the sales' segmented's.
OPENING = {
    "quantity_sales": r"The slope changes from 60\.9 to −20 around 89, probably between",
    "king_county": r"price bends (gradually|smoothly) with sqft_living",
    "nile": r"The level falls by 248 around 1898, probably between 189[5-8] and 190[0-2]\.",
    "co2": r"co2 bends (gradually|smoothly) with month",
    "engel": r"foodexp bends (gradually|smoothly) with income",
    "sunspots": r"No lasting change stands out, but sunspots swings",
    "yearly_rates": r"The trend changes from 2(\.\d)?% to −1\.[45]% per year around 1998",
    "speed_limit": r"The level falls by [23]\d% around 2018-0[67]",
    "fertiliser": r"The slope changes for clay around 1[12]\d, loam around [78]\d and sand around 1[56]\d",
    "readmission": r"P\(readmitted = yes\) bends (gradually|smoothly) with bmi",
    "hinge": r"The slope changes from 1\.0\d? to −1\.0\d? around (5\.9|6)",
    "wave": r"y bends (gradually|smoothly) with x",
    "steps": r"There are 2 changes\. The clearest: the level rises by 4\.\d+ around (2\.9|3)",
    "line": r"No change stands out: y rises steadily with x\.",
}


def headline(page):
    views = page.do("show", name="tab", value="break").views()
    (found,) = (node["children"] for node in nodes(views) if node.get("id") == "break-verdict")
    return found


def on(sample):
    return Client().do("open_sample", value=sample)


def put(page, place):
    """Drag the selected model's only knot there."""
    card = page.lab.analysis.selected
    return page.do("move_knot", **page.knot(card.id), value=place)


@pytest.mark.parametrize("sample", OPENING)
def test_each_sample_opens_on_its_true_answer(sample):
    page = on(sample)
    assert re.match(OPENING[sample], headline(page))
    assert all(set(card.spec.given_knots) <= {card.spec.intervention} for card in page.lab.analysis.cards)


def test_the_generated_samples_are_what_their_functions_give():
    assert all((HERE / name).read_text(encoding="utf-8") == text for name, text in texts().items())


def test_stated_errors_that_follow_the_rates_do_not_hide_a_plain_bend():
    for seed in range(8):
        fit = knotlab.fit(yearly_rates(np.random.RandomState(seed)), "year", "rate", log_y=True, se="se")
        assert re.match(r"The trend changes .* around 199[6-9]", fit.changes()["headline"]), seed


def test_the_answer_and_the_set_do_not_depend_on_the_handle_or_the_model():
    page, seen = on("quantity_sales"), set()
    for place in (40, 70, 89, 150):
        lab = put(page, place).lab
        seen.add((headline(page), intervals(lab, *lab.selected)[0].pieces))
    assert len(seen) == 1
    assert headline(page.do("select_model", card=1)) == seen.pop()[0]


def test_find_changes_adds_the_best_description_once():
    page = (
        on("nile").do("select_model", card=1).do("find_changes").do("select_model", card=1).do("find_changes")
    )
    analysis = page.lab.analysis
    assert (analysis.selected.spec.model, analysis.selected.spec.knots) == ("step", (1898.5,))
    assert (len(analysis.cards), analysis.view.tab) == (4, "break")


def test_no_hand_beats_the_challenge():
    x = np.arange(60)
    y = np.random.default_rng(0).normal(size=60) + 9 * (x == 59)
    page = Client().upload("x,y\n" + "\n".join(f"{a},{b}" for a, b in zip(x, y, strict=True)))
    for place in (30, 57, 58, 58.5):
        lab = put(page, place).lab
        assert optimum(lab).deviance <= lab.selected[1].deviance * (1 + 1e-12)


def test_a_random_walk_is_said_to_wander():
    walks = (np.random.default_rng(seed).normal(size=400).cumsum() for seed in range(10))
    answers = [knotlab.fit({"x": np.arange(400), "y": y}, "x", "y").changes() for y in walks]
    assert sum("wanders" in each["headline"] + each["details"] for each in answers) >= 8


@pytest.mark.parametrize("n", [60, 12_000])
def test_a_step_model_never_calls_a_parabola_level_or_the_data_too_few(n):
    x = np.linspace(0, 10, n)
    frame = {"x": x, "y": (x - 3) ** 2 + np.random.default_rng(0).normal(size=n)}
    fit = knotlab.fit(frame, "x", "y", "step", find_knots=1)
    assert fit.break_test()["verdict"] == "bend"
    assert fit.changes()["headline"] == "y bends smoothly with x, and no sharp change stands out."


def test_a_badly_placed_knot_explains_its_low_error_on_new_data():
    client = Client()
    client.do("move_knot", **client.knot(3), value=52)
    assert "On new data, Piecewise is scored with its knots in their best places" in str(client.views())


@pytest.mark.parametrize("seed", [1, 5, 9])
def test_a_parabola_is_not_cut_into_changes(seed):
    answer = knotlab.fit(Simulation("parabola", 150, 0.4, seed).draw(), "x", "y").changes()
    assert answer["changes"].empty and "bends smoothly" in answer["headline"]
