"""The report: one HTML file that loads nothing from elsewhere."""

from collections.abc import Iterable, Sequence
from html import escape

from knotlab import formats
from knotlab.analysis.comparison import Comparison
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Filter, axis_of
from knotlab.analysis.titles import rows_sentence, title_of
from knotlab.data.samples import sample
from knotlab.export.methods import Breaks, methods
from knotlab.export.notation import Notation
from knotlab.glossary import label

from ..blocks.widgets import cell
from ..plot.comparison import columns, shown_heading, table_rows
from ..plot.main import lab_figure

MOST_LINES = 60
POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
STYLE = """
html { font: 16px/1.5 system-ui, sans-serif; color: #1f2937; }
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.7rem; margin: 0; } h2 { font-size: 1.15rem; margin: 1.8rem 0 .4rem; break-after: avoid; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; font-size: .93rem; }
th, td { padding: .3rem .5rem; text-align: right; border-bottom: 1px solid #dde1e7; }
th:first-child, td:first-child, .equation td { text-align: left; }
.scroll { overflow-x: auto; } .soft, footer { color: #566173; font-size: .9rem; } footer { margin-top: 2rem; }
"""


def _tag(name: str, text: str, kind: str = "") -> str:
    return f"<{name}{f' class={kind}' if kind else ''}>{escape(text)}</{name}>"


def _table(names: Sequence[str], rows: Iterable[Iterable[str]], kind: str = "figures") -> str:
    lines = ["".join(_tag("th", name) for name in names)] * bool(names)
    lines += ["".join(_tag("td", text) for text in row) for row in rows]
    return (
        f"<div class=scroll><table class={kind}>{''.join(f'<tr>{line}</tr>' for line in lines)}</table></div>"
    )


def _kept(lab: Lab, rule: Filter) -> str:
    if rule.values:
        return f"{rule.column} is {formats.listing(rule.values, 'or', most=len(rule.values))}"
    ends = [(word, end) for word, end in (("at least", rule.low), ("at most", rule.high)) if end is not None]
    bounds = [f"{word} {axis_of(lab.table.frame[rule.column]).show(end)}" for word, end in ends]
    return f"{rule.column} is {' and '.join(bounds)}" if bounds else ""


def _preparation(lab: Lab) -> list[str]:
    a, found = lab.analysis, [rows_sentence(lab.selection)]
    if kept := [text for rule in a.filters if (text := _kept(lab, rule))]:
        found.append(f"Rows were kept where {formats.listing(kept, most=len(kept))}.")
    if len(excluded := lab.table.lines[lab.selection.excluded]):
        found.append(
            f"Excluded by hand: row{'s' * (len(excluded) > 1)} {formats.listing(excluded, most=30)}."
        )
    if a.holdout:
        how = "the last in time" if a.is_series else f"drawn at random with seed {a.seed}"
        found.append(f"The held-out rows were {how}.")
    return found + ["All models were fitted to the same rows and ranked by AICc."] * (len(lab.fits) > 1)


def _comparison(lab: Lab, comparison: Comparison) -> list[str]:
    headings = [shown_heading(lab, name) for name in columns(lab)]
    rows = [
        [f"{row.cells[0]} ({row.badge})" if row.badge else str(row.cells[0]), *map(str, row.cells[1:])]
        for row in table_rows(lab, comparison, columns(lab))
    ]
    verdict = [_tag("p", comparison.sentence)] * (len(rows) > 1)
    return [_tag("h2", "Comparison"), _table(["Model", *(h.label for h in headings)], rows), *verdict]


def _model(lab: Lab) -> list[str]:
    card, fit = lab.selected
    notation, terms = Notation(fit), fit.terms().dropna(axis=1, how="all")
    lines = [(f"{notation.left()} = {line.formula}", line.condition) for line in notation.lines()]
    parts = [
        _tag("h2", f"Equation: {title_of(lab.analysis, card)}"),
        _table([], lines[:MOST_LINES], "equation"),
    ]
    notes = [f"{len(lines) - MOST_LINES:,} more pieces are left out."] * (len(lines) > MOST_LINES)
    notes += ["Differences of dates are in days."] * fit.observations.axis.dated
    parts += [_tag("p", text, "soft") for text in notes]
    if len(terms):
        rows = (map(cell, terms.columns, values) for values in terms.itertuples(index=False))
        parts += [_tag("h2", "Coefficients"), _table(list(map(label, terms.columns)), rows)]
    return parts


def report(lab: Lab, comparison: Comparison, breaks: dict[str, Breaks]) -> str:
    """`breaks` has an entry for each model's title."""
    from plotly.io import to_html

    a, source = lab.analysis, lab.analysis.source
    title, credit = f"{a.y} against {a.x}", sample(source.key).credit if source.kind == "sample" else ""
    plot = to_html(
        lab_figure(lab), {"displayModeBar": False}, full_html=False, default_height="480px", validate=False
    )
    parts = [
        _tag("h1", title),
        _tag("p", source.name, "soft"),
        plot,
        *_comparison(lab, comparison),
        *_model(lab),
    ]
    for name, found in breaks.items():
        if sentences := found.sentences():
            parts += [_tag("h2", f"Breakpoints: {name}"), *(_tag("p", text) for text in sentences)]
    parts += [_tag("h2", "Methods"), _tag("p", " ".join([methods(lab.selected[1]), *_preparation(lab)]))]
    parts.append(_tag("footer", f"Data: {credit or source.name.rstrip('.') + '.'} Made with knotlab."))
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width">{_tag("title", title)}<style>{STYLE}</style>'
    )
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>\n'
