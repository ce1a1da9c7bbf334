"""The Break tab: where the trend changes, and whether that is real, whatever the model."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from knotlab.analysis.breaks import best_model, changes
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Analysis, Card
from knotlab.export.changes import ChangeReport
from knotlab.models.breaks import break_test
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.inference.posterior import breakpoint_posterior
from knotlab.models.rules import break_test_refusal
from knotlab.models.spec import Spec

from ..blocks import figures, palette
from ..blocks.events import Edit
from ..blocks.widgets import button, chart, event, fold, grid, note
from ..controls.card_edits import added
from .subjects import subject_question
from .waiting import block


def _same_curve(a: Spec, b: Spec) -> bool:
    """Knots that all bend make one curve, whether or not they might have jumped."""
    a, b = (s.updated(jump=None) if s.get("jump") == "auto" and not s.jumps else s for s in (a, b))
    return a == b


def _showing(analysis: Analysis, spec: Spec) -> Card | None:
    return next((card for card in analysis.cards if _same_curve(card.spec, spec)), None)


def find_changes(lab: Lab) -> Edit:
    """Show the best description of the data as a model of its own, with the answer beside it."""
    spec = best_model(lab)
    if card := _showing(lab.analysis, spec):
        after = lab.analysis.with_card(replace(card, hidden=False)).with_view(selected=card.id, knot=0)
    else:
        after = added(lab, spec)
    return Edit(after.with_view(tab="break"))


def answer(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    report = ChangeReport(found := changes(lab))
    parts: list[Any] = [html.P(report.headline, id="break-verdict", className="headline")]
    if report.details:
        parts.append(html.P(" ".join(report.details)))
    if found.changes:
        rows = [(report.place(c), report.interval(c), report.size(c), c.evidence) for c in found.changes]
        table = pd.DataFrame(rows, columns=["Around", "Probably (95%)", "Change", "Evidence"])
        if found.knots_differ:
            table.insert(0, "Group", [change.place.group for change in found.changes])
        parts.append(grid("Changes", table, own_names=table.shape[1]))
    if not _same_curve(card.spec, found.fit.spec):
        parts.append(button("Show it on the plot", event("find_changes"), "primary"))
    return [*parts, fold("How was this tested?", [note(report.method)])]


def fixed_in_advance(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    test = run_job(lab, "break test", card.spec, lambda: break_test(fit))
    _, _, evidence = test.explanation.partition(". ")
    return [html.P(evidence), fold("How was this tested?", [note(test.method)])]


def posterior(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    index, axis = min(lab.view.knot, len(card.spec.knots or ()) - 1), fit.observations.axis
    found = run_job(lab, ("posterior", index), card.spec, lambda: breakpoint_posterior(fit, index))
    density = figures.line(
        figures.along(axis, found.x), found.density, palette.colour(card.id), fill="tozeroy"
    )
    median, lower, upper = map(axis.show, (found.median, found.lower, found.upper))
    return [
        html.P(f"Median {median}; 95% credible interval {lower} to {upper}."),
        chart(f"Posterior of knot {index + 1}", figures.figure([density], axis.name, "Density")),
    ]


def view(lab: Lab) -> list[Any]:
    spec = lab.selected[0].spec
    if question := subject_question(lab):
        return question
    blocks = [block(lab, "Where does the trend change?", answer)]
    if spec.knots and spec.knots_from == "given" and not break_test_refusal(spec):
        blocks.append(block(lab, "At the knots that you fixed in advance", fixed_in_advance))
    if spec.knots and estimator_of(spec).has_posterior:
        blocks.append(block(lab, "Where is this model's knot?", posterior))
    return blocks
