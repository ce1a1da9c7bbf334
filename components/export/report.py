"""The report: one HTML file that loads nothing from elsewhere."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from knotlab import formats
from knotlab.analysis.comparison import Comparison
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Filter, axis_of
from knotlab.analysis.titles import rows_sentence, title_of
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.export.answers import answer, plateau_sentences
from knotlab.export.formulas import formulas
from knotlab.export.headline import Headline
from knotlab.export.methods import Breaks, methods
from knotlab.export.notation import Notation
from knotlab.glossary import GLOSSARY, label
from knotlab.models.inference.shape_tests import shape_tests

from ..blocks.widgets import cell
from ..plot.comparison import columns, shown_heading, table_rows
from ..plot.figure import lab_figure
from ..plot.probes import Asking

MOST_LINES = 60
MOST_ROWS = 200


@dataclass(frozen=True)
class ShownTable:
    title: str
    names: list[str]
    rows: list[list[str]]
    remark: str = ""


def _kept(lab: Lab, rule: Filter) -> str:
    if rule.values:
        return f"{rule.column} is {formats.listing(rule.values, 'or', most=len(rule.values))}"
    ends = [(word, end) for word, end in (("at least", rule.low), ("at most", rule.high)) if end is not None]
    bounds = [f"{word} {axis_of(lab.table.frame[rule.column]).show(end)}" for word, end in ends]
    return f"{rule.column} is {' and '.join(bounds)}" if bounds else ""


def _preparation(lab: Lab) -> list[str]:
    a, found = (
        lab.analysis,
        list(filter(None, [rows_sentence(lab.selection), lab.analysis.source.edits.sentence])),
    )
    if kept := [text for rule in a.filters if (text := _kept(lab, rule))]:
        found.append(f"Rows were kept where {formats.listing(kept, most=len(kept))}.")
    if len(excluded := lab.table.lines[lab.selection.excluded]):
        found.append(
            f"Excluded by hand: row{'s' * (len(excluded) > 1)} {formats.listing(excluded, most=30)}."
        )
    if a.holdout:
        how = "the last in time" if a.is_series else f"drawn at random with seed {a.seed}"
        found.append(f"The held-out rows were {how}.")
    if len(lab.fits) > 1:
        found.append("All models were fitted to the same rows and ranked by AICc.")
    return found


def _comparison(lab: Lab, comparison: Comparison) -> ShownTable:
    rows = [
        [f"{row.cells[0]} ({row.badge})" if row.badge else str(row.cells[0]), *map(str, row.cells[1:])]
        for row in table_rows(lab, comparison, columns(lab))
    ]
    names = ["Model", *(shown_heading(lab, name).label for name in columns(lab))]
    return ShownTable("Comparison", names, rows, comparison.sentence if len(rows) > 1 else "")


def _shown(title: str, table: pd.DataFrame) -> ShownTable:
    head = table.head(MOST_ROWS).dropna(axis=1, how="all")
    names = [label(name) if name in GLOSSARY else name.replace("_", " ") for name in head.columns]
    rows = [
        [
            cell(name, value) if isinstance(value, Real | None) else str(value).removesuffix(" 00:00:00")
            for name, value in zip(head.columns, values, strict=True)
        ]
        for values in head.to_numpy(object).tolist()
    ]
    remark = (
        f"The first {MOST_ROWS} of {len(table):,} rows. The workbook has all."
        if len(table) > MOST_ROWS
        else ""
    )
    return ShownTable(title, names, rows, remark)


def _answer(lab: Lab) -> tuple[list[str], str]:
    """The sentences and any plot that answer the question last asked, if the selected model has an answer."""
    from plotly.io import to_html

    if lab.view.question is None:
        return [], ""
    try:
        asking = Asking(lab, lab.view.question)
        sentences = [str(answer(asking.fit, asking.question))]
    except KnotlabError:
        return [], ""
    if asking.question.kind != "contrast":
        return sentences, ""
    options: Any = {"full_html": False, "include_plotlyjs": False, "default_height": 360, "validate": False}
    plot = to_html(asking.contrast_figure(), {"displayModeBar": False}, **options)
    return sentences + [test.text for test in shape_tests(asking.fit)], plot


def report(
    lab: Lab, comparison: Comparison, breaks: dict[str, Breaks], tables: dict[str, pd.DataFrame]
) -> str:
    """`breaks` has an entry for each model's title."""
    from jinja2 import Environment, StrictUndefined
    from plotly.io import to_html

    a, (card, fit), figure = lab.analysis, lab.selected, lab_figure(lab)
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(
        Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    )
    notation, rows = Notation(fit), fit.observations
    answers, answer_plot = _answer(lab)
    return template.render(
        answers=answers,
        answer_plot=answer_plot,
        plateau=plateau_sentences(fit),
        formulas=formulas(fit),
        title=lab.view.figure.title or f"{a.y if rows.event is None else rows.y_label} against {a.x}",
        source=a.source.name,
        credit=sample(a.source.key).credit if a.source.kind == "sample" else "",
        plot=to_html(figure, {"displayModeBar": False}, full_html=False, validate=False),
        comparison=_comparison(lab, comparison),
        model=title_of(a, card),
        reading=Headline(fit).reading(),
        left=notation.left(),
        lines=notation.lines(),
        most_lines=MOST_LINES,
        dated=rows.axis.dated,
        tables=[_shown(title, table) for title, table in tables.items()],
        breaks={name: sentences for name, found in breaks.items() if (sentences := found.sentences())},
        methods=[methods(fit), *_preparation(lab)],
    )
