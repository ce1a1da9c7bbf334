"""The page's requests without a browser."""

import json
from functools import cache

from plotly.io.json import to_json_plotly

from knotlab.analysis.lab import Lab
from knotlab.components.page import PANELS
from knotlab.components.server.app import create_app
from knotlab.storage.links import from_token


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

    def send(self, action=None, **arguments):
        """Apply an event, and give the refusal if there is one."""
        reply = self.post("edit", action and {"action": action, **arguments}).json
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

    def views(self):
        """Every panel, once its slow work is done, as plain JSON."""
        views = {}
        with app().test_request_context(headers={"Cookie": f"knotlab={self.browser}"}):
            for panel in PANELS:
                while (answered := panel.answer({"token": self.token}, self.browser))[1]["pending"]:
                    pass
                views[panel.name] = json.loads(to_json_plotly(answered[0]))
        return views


def nodes(view):
    """Every dictionary in a view."""
    if isinstance(view, dict):
        yield view
    for child in view.values() if isinstance(view, dict) else view if isinstance(view, list) else ():
        yield from nodes(child)


def problems(views):
    return [node["children"] for node in nodes(views) if node.get("className") == "note problem"]
