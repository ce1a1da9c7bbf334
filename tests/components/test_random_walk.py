"""Whatever the page offers can be done: no fault on the server, and figures that equal the Python API's."""

import json
import math
import os
import random
import re

import pytest

from knotlab.components.blocks.faults import FAULT
from knotlab.errors import OUT_OF_DATE
from tests.components.client import Client, controls, nodes, table
from tests.components.walking import TYPED, assert_table_matches_the_api, mixed_table


def offered(view, dice):
    """An event for each button and control in a view."""
    for node in nodes(view):
        yield json.loads(node["data-event"]) if "data-event" in node else node.get("event")
    for control in controls(view):
        if control["kind"] == "menu":
            if not control["options"]:
                continue
            value = json.loads(dice.choice(control["options"])["value"])
        elif control["kind"] == "slider":
            value = dice.uniform(control["min"], control["max"])
            value = (
                math.exp(value)
                if control["scale"] == "log"
                else round(value)
                if control["step"] == 1
                else value
            )
        else:
            value = dice.choice(TYPED)
        yield control["send"] | {"value": value}


def assert_a_clear_refusal(message):
    """It is knotlab's own, and has a sentence for the cause and one for the remedy."""
    assert message not in (FAULT, OUT_OF_DATE)
    assert re.fullmatch(r".+[.:?] .+[.?]", message), message
    assert not re.search(
        r"Input should|Traceback|\bNone\b|\bnan\b|dtype", re.sub("“.*?”|'.*?'", "", message)
    ), message


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 4))))
def test_random_walk(seed):
    dice, page = random.Random(seed), Client()
    if seed % 4:
        page.upload(mixed_table().to_csv(index=False))
    else:
        page.do("open_sample", value=dice.choice(["quantity_sales", "nile", "hinge", "co2"]))
    refused = 0
    for _ in range(40):
        views = page.views(polls=30)
        ids = [str(node["props"]["id"]) for node in nodes(views) if node.get("props", {}).get("id")]
        assert len(ids) == len(set(ids))
        if any(node.get("id") == "comparison" for node in nodes(views)):
            shown = table(views, "Comparison of the models")
            assert_table_matches_the_api(page.lab, shown)
        by_action = {}
        for event in offered(views, dice):
            if not event or "do" in event or event["action"] in ("delete_upload", "open_sample", "learn"):
                continue
            event.pop("reveal", None)
            by_action.setdefault((event["action"], event.get("name")), []).append(event)
        tabs = [("show", "tab")] * 8 + [
            ("add_model", None),
            ("set_column", None),
            ("set_option", "estimator"),
        ] * 2
        event = dice.choice(by_action[dice.choice([*by_action, *(key for key in tabs if key in by_action)])])
        print(event)
        if event["action"] in ("move_knot", "set_option"):
            page.post("frame", event)
        if refusal := page.send(**event):
            assert_a_clear_refusal(
                refusal.replace(" is nan.", " is that.") if event.get("value") == "nan" else refusal
            )
            refused += 1
    assert refused < 20  # most of what is offered can be done
