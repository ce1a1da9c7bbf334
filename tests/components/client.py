"""The page's requests without a browser."""

import json
import math
from functools import cache

from knotlab.analysis.lab import Lab
from knotlab.components.page import PANELS
from knotlab.components.server.app import create_app
from knotlab.storage.links import from_token
from tests.servers import dash_update


@cache
def app():
    return create_app().server


class Client:
    def __init__(self):
        self.http, self.token = app().test_client(), None
        self.http.get("/")
        self.browser = self.http.get_cookie("knotlab").value
        self.send()

    def post(self, route, event=None, **body):
        while True:
            response = self.http.post(
                f"/api/{route}", json={"token": self.token, "event": event or {}, **body}
            )
            assert response.status_code == 200
            if response.mimetype != "application/json" or "pending" not in response.json:
                return response

    def update(self, **request):
        """One call of the Dash callback: its reply, and the panels' new contents."""
        body = dash_update(PANELS, **{"token": self.token, **request})
        outputs = self.http.post("/_dash-update-component", json=body).json["response"]
        contents = {name: next(iter(output.values())) for name, output in outputs.items()}
        return contents.pop("reply"), contents

    def edit(self, event, **request):
        while "pending" in (reply := self.update(event=event, **request)[0]):
            pass
        self.notice = reply.get("notice")
        return reply

    def send(self, action=None, **arguments):
        """Apply an event, and give the refusal if there is one."""
        reply = self.edit({"action": action, **arguments} if action else {})
        self.token = reply.get("token", self.token)
        return reply.get("error")

    def do(self, action, **arguments):
        assert self.send(action, **arguments) is None
        return self

    def store(self, content, name="table.csv"):
        return self.http.post("/api/upload", data=content, headers={"X-File-Name": name}).json

    def upload(self, content, name="table.csv"):
        return self.do("open_upload", key=self.store(content, name)["key"])

    @property
    def lab(self):
        return Lab(from_token(self.token, self.browser), self.browser)

    def views(self, polls=math.inf):
        """Every panel, as plain JSON, once its slow work is done or it has been asked `polls` times."""
        views, waiting = {}, dict.fromkeys(panel.name for panel in PANELS)
        while waiting:
            polls -= 1
            reply, contents = self.update(panels=waiting)
            views |= {name: contents.get(name, about.get("view")) for name, about in reply["panels"].items()}
            waiting = dict.fromkeys(
                name
                for name, about in reply["panels"].items()
                if about["pending"] and (polls > 0 or not about["digest"])
            )
        return views

    def knot(self, card, index=0):
        """The arguments by which an event names a knot."""
        return {"card": card, "knot": self.lab.analysis.card(card).spec.knots[index]}

    def control(self, name):
        return next(each for each in controls(self.views()) if each["name"] == name)

    def choose(self, name, text):
        """Pick from a menu, and give the refusal if there is one."""
        menu = self.control(name)
        value = next(option["value"] for option in menu["options"] if option["label"] == text)
        return self.send(**menu["send"], value=json.loads(value))


def nodes(view):
    """Every dictionary in a view."""
    if isinstance(view, dict):
        yield view
    for child in view.values() if isinstance(view, dict) else view if isinstance(view, list) else ():
        yield from nodes(child)


def problems(views):
    return [node["children"] for node in nodes(views) if node.get("className") == "note problem"]


def controls(view):
    """Each control's kind, name and event, with the properties of its Dash component."""
    for node in nodes(view):
        if "data-send" in node:
            own = {key.removeprefix("data-"): value for key, value in node.items()}
            yield own | node["children"][-1]["props"] | {"send": json.loads(node["data-send"])}


def text_of(view):
    """All the words and numbers in a view."""
    if isinstance(view, dict):
        return text_of([view.get(key) for key in ("props", "children", "text", "rows", "cells")])
    return (
        " ".join(filter(None, map(text_of, view)))
        if isinstance(view, list)
        else view
        if isinstance(view, str)
        else ""
    )


def table(view, label):
    """A grid's cells by heading, under each row's first cell."""
    grid = next(node for node in nodes(view) if node.get("label") == label and "rows" in node)
    names = [column["label"] for column in grid["columns"]]
    return {row["cells"][0]: dict(zip(names, row["cells"], strict=True)) for row in grid["rows"]}
