"""Whatever the page offers can be done: no fault on the server, and figures that equal the Python API's."""

import json
import os
import random

import pytest

from tests.components.client import Client, nodes
from tests.components.walking import TYPED, assert_table_matches_the_api, mixed_table


def offered(view, dice):
    """An event for each control in a view."""
    for node in nodes(view):
        event = json.loads(node["data-event"]) if "data-event" in node else node.get("event")
        if not event or "do" in event or event["action"] in ("delete_upload", "open_sample"):
            continue
        event.pop("reveal", None)
        if (kind := node.get("kind")) == "select":
            value = dice.choice(node["options"])[0]
            event["value"] = [*node["append"], value] if "append" in node else value
        elif kind == "checkbox":
            event["value"] = not node["value"]
        elif kind == "range":
            value = dice.uniform(node["low"], node["high"])
            event["value"] = round(value) if node.get("step") == 1 else value
        elif kind == "text":
            event["value"] = dice.choice(TYPED)
        yield event


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 4))))
def test_random_walk(seed, caplog):
    dice, page = random.Random(seed), Client()
    if seed % 4:
        page.upload(mixed_table().to_csv(index=False))
    else:
        page.do("open_sample", value=dice.choice(["quantity_sales", "nile", "hinge", "co2"]))
    for _ in range(40):
        views = page.views()
        assert not caplog.records
        if table := next((node for node in nodes(views) if node.get("id") == "comparison"), None):
            shown = {row["cells"][0]: (row["cells"][1], row["cells"][4]) for row in table["rows"]}
            assert_table_matches_the_api(page.lab, shown)
        by_action = {}
        for event in offered(views, dice):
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
        page.send(**event)
