"""The Dash app: the page, its callbacks and its routes."""

from pathlib import Path

from dash import Dash
from threadpoolctl import threadpool_limits

import knotlab.assets
from knotlab.data import store
from knotlab.settings import SETTINGS

from ..page import INDEX, layout
from .hosting import harden
from .password import require_password
from .routes import blueprint
from .turns import take_turns
from .update import register_callbacks
from .visitors import guard


def create_app() -> Dash:
    threadpool_limits(1, "blas")  # requests run side by side, and small matrices gain nothing from threads
    app = Dash(
        "knotlab",
        title="knotlab",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(Path(next(iter(knotlab.assets.__path__)))),
        url_base_pathname=SETTINGS.prefix,
        suppress_callback_exceptions=True,
        shared_storage=None,
        health_endpoint="health",
    )
    app.layout = layout
    register_callbacks(app)
    app.server.register_blueprint(blueprint(), url_prefix=f"{SETTINGS.prefix}api")
    take_turns(app.server, f"{SETTINGS.prefix}api/frame")
    guard(app.server)
    require_password(app.server)
    app.server.before_request(store.start_sweeper)  # a forked worker has none of its parent's threads
    harden(app)
    return app
