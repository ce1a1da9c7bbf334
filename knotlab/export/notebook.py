"""A fit as a notebook shows it. Names and labels stay text, also to MathJax."""

from html import escape

from knotlab import formats
from knotlab.analysis.titles import model_name
from knotlab.glossary import label
from knotlab.models.fits import Fit

from .formulas import formulas
from .notation import Notation

MOST_LINES, MOST_TERMS = 8, 30
FIGURES = ("n", "r2", "rmse", "aic", "edf")


def notebook_html(fit: Fit, notes: list[str]) -> str:
    obs, lines = fit.observations, str(Notation(fit)).splitlines()
    lines = lines[:MOST_LINES] + (["…"] if len(lines) > MOST_LINES else [])
    values = ((label(name), fit.summary()[name]) for name in FIGURES)
    figures = ", ".join(f"{name} {formats.number(value)}" for name, value in values if value is not None)
    parts = [
        f"<p><strong>{escape(f'{model_name(fit.spec)}: {obs.y_name} on {obs.axis.name}')}</strong></p>",
        *(f"<p><code>{escape(text)}</code></p>" for text in list(formulas(fit).values())[-1:]),
        f"<pre>{escape(chr(10).join(lines))}</pre><p>{escape(figures)}</p>",
    ]
    if len(terms := fit.terms().dropna(axis=1, how="all")):
        shown = {name: formats.p_value if name == "p_value" else formats.number for name in terms.columns[1:]}
        table = terms.assign(**{name: terms[name].map(write) for name, write in shown.items()})
        parts.append(table.rename(columns=label).to_html(index=False, border=0, max_rows=MOST_TERMS))
    parts += [f"<p><small>{escape(note)}</small></p>" for note in notes]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
