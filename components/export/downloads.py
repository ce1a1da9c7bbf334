"""Downloads. Each kind gathers what it needs from the lab, and then a job writes its file."""

import math
import mmap
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd
from flask import Response
from plotly.io.json import to_json_plotly

from knotlab.analysis.comparison import Comparison, compare
from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import forecast_of, predicted
from knotlab.analysis.questions import Question
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Card
from knotlab.analysis.tables import identity, table_of
from knotlab.analysis.titles import title_of
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.export.methods import Breaks
from knotlab.export.recipe import Preparation
from knotlab.export.scripts import DATA_FILE, python_script, r_script, script_data
from knotlab.export.tables import check_sheet, fitted_table, write_csv, write_workbook
from knotlab.limits import MB
from knotlab.models.fits import Fit
from knotlab.models.spec import Spec
from knotlab.runtime import jobs
from knotlab.runtime.jobs import Pending
from knotlab.storage.archives import scratch
from knotlab.storage.saving import Extract, save

from ..blocks.hiding import RESULTS, check_shown
from ..blocks.panels import SCREEN
from ..blocks.widgets import Event
from ..plot.comparison import column_heading, columns
from ..plot.figure import lab_figure, with_zoom
from .report import report
from .tables import inspector_tables

Writer = Callable[[IO[bytes]], object]
IN_MEMORY = 8 * MB  # a larger file stays on disk
CELL_BYTES = 20


@dataclass(frozen=True)
class Download:
    name: str
    mimetype: str
    writer: Callable[[Lab], Writer]  # it may raise `Pending`, which the writer itself must not


def settled_comparison(lab: Lab) -> Comparison:
    with jobs.patience() as waited:
        comparison = compare(lab)
    if waited.pending:
        raise Pending
    return comparison


def breaks_of(lab: Lab, card: Card, fit: Fit) -> Breaks:
    if not card.spec.estimated:
        return Breaks(fit)
    return run_job(lab, "breaks", card.spec, lambda: Breaks.of(fit), size=40 * fit.n)


def all_breaks(lab: Lab) -> dict[str, Breaks]:
    return {title_of(lab.analysis, card): breaks_of(lab, card, fit) for card, fit in lab.fits}


def comparison_table(lab: Lab) -> pd.DataFrame:
    comparison, names = settled_comparison(lab), columns(lab)
    rows = [
        [
            entry.title,
            *(entry.statistics.get(name, math.nan) for name in names),
            "best" if entry is comparison.best else "not ranked" if entry.unranked else None,
        ]
        for entry in comparison.entries
    ]
    return pd.DataFrame(rows, columns=["Model", *(column_heading(lab, n).label for n in names), "Mark"])


def fitted_values(lab: Lab) -> pd.DataFrame:
    return fitted_table(lab.selected[1], lab.table.lines[lab.selection.used])


def declared(lab: Lab, frame: pd.DataFrame) -> pd.DataFrame:
    """A CSV file has no room for a remark, so edits by hand get a last column."""
    if not (sentence := lab.analysis.source.edits.sentence):
        return frame
    return pd.concat([frame, pd.Series(sentence, frame.index, name="data_note")], axis=1)


def csv_now(table: Callable[[Lab], pd.DataFrame]) -> Callable[[Lab], Writer]:
    """For a small table that waits on other jobs."""

    def writer(lab: Lab) -> Writer:
        frame = declared(lab, table(lab))
        return lambda file: write_csv(frame, file)

    return writer


def csv(table: Callable[[Lab], pd.DataFrame]) -> Callable[[Lab], Writer]:
    return lambda lab: lambda file: write_csv(declared(lab, table(lab)), file)


def workbook(lab: Lab) -> Writer:
    fit = lab.selected[1]
    check_sheet(fit.n)
    comparison, breaks = comparison_table(lab), all_breaks(lab)
    tables = inspector_tables(lab)

    def write(file: IO[bytes]) -> None:
        sheets = {"Comparison": comparison, **tables, "Fitted values": fitted_values(lab)}
        if sentence := lab.analysis.source.edits.sentence:
            sheets = {"Edited data": pd.DataFrame({"note": [sentence]}), **sheets}
        if found := {title: each.table() for title, each in breaks.items() if each.points}:
            sheets["Breakpoints"] = pd.concat(found, names=["model"]).reset_index("model")
        with scratch() as folder:
            write_workbook(sheets, file, str(folder))

    return write


def script(language: Callable[[Fit, Preparation, Breaks, Question | None], str]) -> Callable[[Lab], Writer]:
    def writer(lab: Lab) -> Writer:
        breaks = breaks_of(lab, *lab.selected)
        question = lab.view.question
        return lambda file: file.write(
            language(breaks.fit, Preparation.of_lab(lab), breaks, question).encode()
        )

    return writer


def html_report(lab: Lab) -> Writer:
    comparison, breaks = settled_comparison(lab), all_breaks(lab)
    tables = inspector_tables(lab)
    return lambda file: file.write(report(lab, comparison, breaks, tables).encode())


def figure(lab: Lab) -> Writer:
    return lambda file: file.write(to_json_plotly(lab_figure(lab)).encode())


def saved(lab: Lab) -> Writer:
    return lambda file: save(Extract.of(lab), file)


CSV, XLSX = "text/csv", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
DOWNLOADS = {
    "figure": Download("figure.json", "application/json", figure),
    "comparison": Download("comparison.csv", CSV, csv_now(comparison_table)),
    "coefficients": Download("coefficients.csv", CSV, csv(lambda lab: lab.selected[1].terms())),
    "fitted": Download("fitted-values.csv", CSV, csv(fitted_values)),
    "predictions": Download("predictions.csv", CSV, csv(lambda lab: predicted(lab, lab.selected[1]).table)),
    "forecast": Download("forecast.csv", CSV, csv_now(lambda lab: forecast_of(lab, *lab.selected))),
    "workbook": Download("knotlab-tables.xlsx", XLSX, workbook),
    "python": Download("knotlab-fit.py", "text/plain", script(python_script)),
    "r": Download("knotlab-fit.R", "text/plain", script(r_script)),
    "data": Download(DATA_FILE, CSV, csv(lambda lab: script_data(lab.selected[1], Preparation.of_lab(lab)))),
    "report": Download("knotlab-report.html", "application/octet-stream", html_report),
    "saved": Download("analysis.knotlab", "application/zip", saved),
}


def written(write: Writer) -> bytes | mmap.mmap:
    """The file's contents. Those of a large one are mapped from a file that goes when they do."""
    with tempfile.TemporaryFile() as file:
        write(file)
        file.flush()
        if file.tell() > IN_MEMORY:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        file.seek(0)
        return file.read()


def contents(lab: Lab, kind: str) -> Any:
    """Kept in the cache, which is charged a generous guess at its size."""
    new_rows, write = lab.view.new_rows if kind == "predictions" else None, DOWNLOADS[kind].writer(lab)
    key = ("download", kind, lab.analysis, new_rows and identity(new_rows, lab.browser))
    rows, width = (table_of(new_rows, lab.browser) if new_rows else lab.table).frame.shape
    size = CELL_BYTES * rows * (width + 8) + IN_MEMORY * (kind == "report")
    try:
        return run_job(lab, key, Spec(), lambda: written(write), size)
    except OSError as error:
        raise KnotlabError(
            f"The server could not write the file: {error.strerror}. Try again, or ask its host to make room."
        ) from None


def export(lab: Lab, sent: Event) -> Response:
    if (kind := str(sent.get("kind"))) not in DOWNLOADS:
        raise KnotlabError(OUT_OF_DATE)
    check_shown(lab, *RESULTS)
    if kind in ("figure", "report"):
        lab = with_zoom(lab, SCREEN.validate_python(sent.get("screen", {})))
    download, body = DOWNLOADS[kind], contents(lab, kind)
    headers = {"Content-Disposition": f'attachment; filename="{download.name}"', "Cache-Control": "no-store"}
    blocks = (body[start : start + MB] for start in range(0, len(body), MB))
    return Response(blocks, mimetype=download.mimetype, headers=headers | {"Content-Length": str(len(body))})
