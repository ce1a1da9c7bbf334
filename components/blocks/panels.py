"""Panels: each is a Dash callback that turns the analysis into a view.

The page asks a panel with the analysis's token and a digest of what it already shows. The answer says
whether slow work is still pending, in which case the page asks again.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import Dash, Input, Output, dcc, no_update
from plotly.io.json import to_json_plotly
from pydantic import TypeAdapter, ValidationError

from knotlab.analysis.lab import Lab
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.runtime.jobs import PATIENCE, Pending, patience, run_or_defer
from knotlab.storage.links import from_token

from .faults import FAULT, log_fault
from .widgets import note


@dataclass(frozen=True)
class Screen:
    """What only the browser knows."""

    window: tuple[float, float] | None = None  # the range of x, once zoomed
    hand: tuple[int, int] | None = None  # the card and knot being held
    touch: bool = False


SCREEN = TypeAdapter(Screen)


@dataclass(frozen=True)
class Panel:
    name: str
    render: Callable[[Lab, Screen], Any]
    prop: str | None = "children"  # None: the view is data for the page's script to draw
    fallback: Callable[[KnotlabError], Any] = lambda error: note(str(error), "problem")

    def stores(self) -> list[dcc.Store]:
        return [dcc.Store(f"{self.name}-ask"), dcc.Store(f"{self.name}-answer")]

    def answer(self, ask: dict[str, Any], visitor: str) -> tuple[Any, dict[str, Any]]:
        token, pending = str(ask.get("token")), False
        try:
            screen = SCREEN.validate_python(ask.get("screen", {}))

            def rendered() -> tuple[Any, bool]:
                lab = Lab(from_token(token, visitor), visitor)
                with patience() as waited:
                    return self.render(lab, screen), waited.pending

            view, pending = run_or_defer(
                (self.name, token, screen), rendered, visitor, PATIENCE, inline=False
            )
        except Pending:  # the old view stays, dimmed, until the new one is ready
            return no_update, {"panel": self.name, "id": ask.get("id"), "pending": True}
        except KnotlabError as error:
            view = self.fallback(error)
        except ValidationError:
            view = self.fallback(KnotlabError(OUT_OF_DATE))
        except Exception as fault:  # one panel's fault leaves the others working
            log_fault(fault)
            view = self.fallback(KnotlabError(FAULT))
        digest = hashlib.blake2b(to_json_plotly(view).encode(), digest_size=8).hexdigest()
        answer = {"panel": self.name, "id": ask.get("id"), "digest": digest, "pending": pending}
        if digest == ask.get("digest"):
            return no_update, answer
        return view, answer if self.prop else answer | {"view": view}

    def register(self, app: Dash, browser: Callable[[], str]) -> None:
        ask, answer = Input(f"{self.name}-ask", "data"), Output(f"{self.name}-answer", "data")
        if self.prop:
            app.callback(Output(self.name, self.prop), answer, ask, prevent_initial_call=True)(
                lambda ask: self.answer(ask, browser())
            )
        else:
            app.callback(answer, ask, prevent_initial_call=True)(lambda ask: self.answer(ask, browser())[1])
        received = "answer => { knotlab.answered(answer); }"
        app.clientside_callback(received, Input(f"{self.name}-answer", "data"), prevent_initial_call=True)
