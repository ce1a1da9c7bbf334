"""The Break tab: whether there is a break, where, and how many."""

from typing import Any

import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.breaks import intervals
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Card
from knotlab.errors import KnotlabError
from knotlab.models.breaks import break_test
from knotlab.models.breaks.counts import knot_counts
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.inference.posterior import breakpoint_posterior
from knotlab.models.rules import search_refusal
from knotlab.models.shapes import SHAPES

from ..blocks import figures, palette
from ..blocks.widgets import button, chart, event, grid, note, row, section
from .waiting import block


def verdict(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    test = run_job(lab, "break test", card.spec, lambda: break_test(fit))
    headline, _, evidence = test.explanation.partition(". ")
    return [
        html.P(f"{headline}.", id="break-verdict", className="headline"),
        html.P(evidence),
        note(test.method),
    ]


def one_more(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    return [html.P(run_job(lab, "one more", card.spec, lambda: break_test(fit, more=True)).explanation)]


def places(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    show, found = fit.observations.axis.show, intervals(lab, card, fit)
    table = pd.DataFrame(
        [
            (str(b.index + 1), show(b.estimate), " or ".join(f"{show(p)} to {show(q)}" for p, q in b.pieces))
            for b in found
        ],
        columns=["Knot", "Position", "95% confidence set"],
    )
    notes = list(dict.fromkeys(b.method for b in found))
    notes += [
        f"Knot {b.index + 1} is held by the fewest points allowed in a segment, and may belong further out."
        for b in found
        if b.on_limit
    ]
    settle = [
        button(
            f"Snap knot {b.index + 1} to its optimum",
            event("settle_knot", card=card.id, knot=(card.spec.knots or ())[b.index]),
        )
        for b in found
    ]
    dragged = card.spec.knots_from == "dragged"
    return [
        grid("Breakpoints", table, own_names=3),
        *map(note, notes),
        row(*settle, kind="wrap") if dragged else None,
    ]


def counts(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    asked = card.spec.search_spec("auto", keep=card.locked)
    tried = run_job(lab, "counts", asked, lambda: knot_counts(fit.observations, asked))
    rows = [(str(each.count), each.error, each.bic, each.p_value) for each in tried.counts]
    table = pd.DataFrame(
        rows,
        columns=["knots", fit.family.misfit, "bic", "p_value"],
    )
    return [
        grid("Each count of knots", table, marks=[j == tried.chosen for j in range(len(rows))]),
        note("A knot is added only if BIC favours it and its test (p, against one knot fewer) agrees."),
        button(
            f"Use {formats.count(tried.chosen, 'knot')}",
            event("find_knots", card=card.id, value=tried.chosen),
        ),
    ]


def posterior(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    index, axis = min(lab.view.knot, len(card.spec.knots or ()) - 1), fit.observations.axis
    found = run_job(lab, ("posterior", index), card.spec, lambda: breakpoint_posterior(fit, index))
    density = figures.line(
        figures.along(axis, found.x), found.density, palette.colour(card.id), fill="tozeroy"
    )
    median, lower, upper = map(axis.show, (found.median, found.lower, found.upper))
    text = f"Median {median}; 95% credible interval {lower} to {upper}."
    return [
        html.P(text),
        chart(f"Posterior of knot {index + 1}", figures.figure([density], axis.name, "Density")),
    ]


def view(lab: Lab) -> list[Any]:
    card, spec = lab.selected[0], lab.selected[0].spec
    if not SHAPES[spec.model].has_knots:
        raise KnotlabError("Select a model with knots, such as Piecewise, to ask whether there is a break.")
    if lab.view.challenge == "playing":
        raise KnotlabError("This tab would give the challenge away. Reveal the optimum first.")
    if estimator_of(spec).has_posterior and spec.knots:
        return [block(lab, "Where is the knot?", posterior)]
    if reason := search_refusal(spec):
        raise KnotlabError(reason)
    blocks = [block(lab, "Is there a break?", verdict, wide=True)]
    if spec.estimated:
        blocks.append(block(lab, "Where is it?", places))
    elif spec.knots:
        find = button("Find knots", event("find_knots", card=card.id), "primary")
        blocks.append(
            section(
                "Where is it?", note("These knots count as fixed in advance, so they have no interval."), find
            )
        )
    blocks.append(block(lab, "How many?", counts))
    return blocks + ([block(lab, "Is there one more?", one_more, wide=True)] if spec.knots else [])
