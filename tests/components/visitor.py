"""One browser, as the page's script talks to the server."""

import secrets
import time

from knotlab.analysis.lab import Lab
from knotlab.components.page import PANELS
from knotlab.storage.links import from_token, to_token
from tests.components.client import app
from tests.servers import dash_update


class Visitor:
    def __init__(self, secret=None):
        self.client, self.secret, self.token = app().test_client(), secret or secrets.token_urlsafe(24), None
        self.client.set_cookie("knotlab", self.secret)

    def post(self, route, **event):
        while True:
            reply = self.client.post(f"/api/{route}", json={"token": self.token, "event": event})
            if "Content-Disposition" in reply.headers:
                return reply.data
            if "pending" not in reply.json:
                return reply.json
            time.sleep(0.01)

    def edit(self, **event):
        """The refusal, if there is one."""
        body, reply = dash_update(PANELS, token=self.token, event=event), {"pending": 0}
        while "pending" in reply:
            reply = self.client.post("/_dash-update-component", json=body).json["response"]["reply"]["data"]
        self.notice = reply.get("notice")
        self.token = reply.get("token", self.token)
        return reply.get("error")

    def visit(self, token):
        self.token = token
        return self.edit()

    def upload(self, name, content):
        reply = self.client.post("/api/upload", data=content, headers={"X-File-Name": name}).json
        action = "open_saved" if name.endswith(".knotlab") else "open_upload"
        return reply.get("error") or self.edit(action=action, key=reply["key"])

    def adopt(self, analysis):
        self.token = to_token(analysis, self.secret)

    @property
    def lab(self):
        return Lab(from_token(self.token, self.secret), self.secret)
