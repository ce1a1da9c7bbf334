"""The Export tab: everything that can be taken away."""

from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Card
from knotlab.analysis.titles import title_of
from knotlab.errors import KnotlabError
from knotlab.export.notation import Exact, Latex
from knotlab.export.spreadsheet import Spreadsheet
from knotlab.models.fits import Fit
from knotlab.settings import SETTINGS
from knotlab.storage.saving import Extract

from ..blocks.widgets import button, command, event, fold, note, row, section, switch
from ..export.downloads import DOWNLOADS
from ..export.sharing import contents
from .figure import editor
from .waiting import block


def downloads(**texts: str) -> list[Any]:
    return [
        button(text, command("download", kind=kind, name=DOWNLOADS[kind].name))
        for kind, text in texts.items()
    ]


def keep(lab: Lab) -> Any:
    buttons = downloads(saved="Save this analysis")
    if SETTINGS.uploads:
        buttons.append(button("Open a saved analysis", command("choose")))
    try:
        typed = " It also keeps the row that you typed for prediction." if lab.view.typed else ""
        holds = [note(f"A saved file holds {contents(Extract.of(lab))}, as does a shared upload.{typed}")]
    except KnotlabError as error:
        holds, buttons = [note(str(error), "problem")], buttons[1:]
    everything = switch(
        "Include every column and row", lab.view.all_columns, event("show", name="all_columns")
    )
    return section("Save and open", row(*buttons, kind="wrap"), *holds, everything)


def tables(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    files = downloads(comparison="Comparison", coefficients="Coefficients", fitted="Fitted values")
    return [
        row(*downloads(report="Report", workbook="Excel workbook"), *files, kind="wrap"),
        note("The report is one web page with the figure, tables and methods. The workbook has every table."),
    ]


def scripts(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    return [
        row(*downloads(python="Python script", r="R script", data="Data for the scripts"), kind="wrap"),
        note(f"Each script fits {title_of(lab.analysis, card)} again. Put it in one folder with the data."),
    ]


def equation(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    edits = lab.analysis.source.edits.sentence

    def written() -> list[Any]:
        text, latex = str(Exact(fit)), str(Latex(fit))
        if edits:
            text, latex = f"{text}\n{edits}", f"{latex} \\quad \\text{{{edits}}}"
        copies = {"Copy as text": text, "Copy as LaTeX": latex}
        try:
            formula = Spreadsheet(fit)
            remark = f'+N("{edits}")' if edits else ""  # N of any text is 0
            copies["Copy as a spreadsheet formula"] = f"{formula}{remark}"
            places = [f"{name} from {cell}" for name, cell in formula.cells.items()]
            hint = f"The formula reads {formats.listing(places, most=len(places))}."
        except KnotlabError as error:
            hint = str(error)
        buttons = [button(name, command("copy", text=copy)) for name, copy in copies.items()]
        return [row(*buttons, kind="wrap"), note(hint), fold("Show it", [html.Pre(text, tabIndex=0)])]

    return run_job(lab, ("equations", edits), card.spec, written, size=100_000 * fit.observations.groups)


def view(lab: Lab) -> list[Any]:
    return [
        block(lab, "Figure", editor),
        keep(lab),
        block(lab, "Report and tables", tables),
        block(lab, "Scripts", scripts),
        block(lab, "Equation, with every digit", equation),
    ]
