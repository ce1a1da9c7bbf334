"""The figure editor, on the Export tab."""

from dataclasses import replace
from typing import Any, Literal

from dash import html
from pydantic import TypeAdapter

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, Card, FigureStyle
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.observations.axis import Axis

from ..blocks.widgets import Event, button, command, event, field, fold, row, select, switch, text_box

STYLE = TypeAdapter(FigureStyle)
SIZES = {"page": "Page, 18 cm", "column": "Column, 9 cm", "square": "Square, 14 cm", "slide": "Slide, 16:9"}
TEXT = {"small": "Small", "medium": "Medium", "large": "Large"}
MOST_LETTERS = 200
Setting = Literal["title", "x_label", "y_label", "size", "text", "knots", "equation", "caption"]


def style_figure(lab: Lab, name: Setting, value: str | bool) -> Analysis:
    setting = value[:MOST_LETTERS] if isinstance(value, str) else value
    return lab.analysis.with_view(figure=STYLE.validate_python(vars(lab.view.figure) | {name: setting}))


def axis_for(fit: Fit, name: str) -> Axis:
    rows = fit.observations
    return rows.axis if name == "x" else Axis(rows.y_name, log=fit.spec.log_y, span=1e9)


def limit_figure(lab: Lab, axis: Literal["x", "y"], end: Literal["from", "to"], value: str) -> Analysis:
    scale = axis_for(lab.selected[1], axis)
    limit: Any = {f"{axis}_{end}": scale.position(value) if value.strip() else None}
    style = replace(lab.view.figure, **limit)
    low, high = getattr(style, f"{axis}_from"), getattr(style, f"{axis}_to")
    if scale.log and any(each is not None and each <= 0 for each in (low, high)):
        raise KnotlabError(f"The axis of {scale.name} is logarithmic. Give a limit above 0.")
    if low is not None and high is not None and low >= high:
        raise KnotlabError(
            f"The axis would run from {scale.show(low)} to {scale.show(high)}. Give the lower limit first."
        )
    return lab.analysis.with_view(figure=style)


def editor(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    style = lab.view.figure

    def send(name: Setting) -> Event:
        return event("style_figure", name=name)

    controls = [field(text_box("Title", style.title, send("title")))]
    for axis, label in (("x", "x_label"), ("y", "y_label")):
        scale = axis_for(fit, axis)
        controls.append(
            field(
                text_box(
                    f"{axis} label", getattr(style, label), event("style_figure", name=label), scale.name
                )
            )
        )
        for end in ("from", "to"):
            limit = getattr(style, f"{axis}_{end}")
            shown = None if limit is None else scale.show(limit)
            controls.append(
                field(
                    text_box(
                        f"{axis} {end}", shown, event("limit_figure", axis=axis, end=end), "as on the plot"
                    )
                )
            )
    controls += [
        field(select("Size", style.size, SIZES, send("size"))),
        field(select("Text size", style.text, TEXT, send("text"))),
        switch("Label the knots", style.knots, send("knots")),
        switch("Write the equation", style.equation, send("equation")),
        switch("Add a caption", style.caption, send("caption")),
    ]
    images = [button(f"Plot as {kind.upper()}", command("image", format=kind)) for kind in ("svg", "png")]
    preview = html.Img(
        id="figure-preview", alt="The figure as it will be saved"
    )  # assets/60-files.js draws it
    return [preview, row(*images, kind="wrap"), fold("Title, axes and size", controls)]
