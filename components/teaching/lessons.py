"""Guided lessons, shown above the plot, and the Learn menu."""

from typing import Any

from dash import dcc, html

from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import new_analysis, on_sample, sample_source
from knotlab.analysis.state import Analysis
from knotlab.data.lessons import lesson, lesson_files
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError

from ..blocks.panels import Panel, Screen
from ..blocks.widgets import button, event, note, row, select
from .challenge import challenge_view, start_challenge

ACTIVITIES = {":simulator": "Simulator: bias and variance", ":challenge": "Challenge: beat the search"}


def picker(lab: Lab, screen: Screen) -> Any:
    titles: dict[str | None, str] = {None: "Learn…"}
    for key in lesson_files():
        try:
            titles[key] = lesson(key).title
        except KnotlabError:  # choosing it says what is wrong with it
            titles[key] = key
    return select("Learn", None, titles | ACTIVITIES, event("learn"))


def learn(lab: Lab, value: str, step: int = 0) -> Analysis:
    """A step with a set-up starts afresh. One without keeps the student's work, going forwards."""
    if value == ":challenge":
        return start_challenge(lab)
    if value == ":simulator":
        return on_sample("wave", lab.browser).with_view(truth=True, fan=True)
    steps = lesson(value).steps[: max(step, 0) + 1]
    table = next((each.table for each in reversed(steps) if each.table), None)
    setups = [each for each in steps if each.setup is not None or each.table]
    onward = lab.view.lesson == (value, step - 1) and steps[-1] not in setups
    analysis = lab.analysis
    if setups and not onward:
        source = sample_source(table) if table else analysis.source
        setup = setups[-1].setup
        analysis = new_analysis(source, sample(source.key).setup if setup is None else setup, lab.browser)
    return analysis.with_view(lesson=(value, len(steps) - 1), challenge="off")


def view(lab: Lab, screen: Screen) -> list[Any]:
    close = button("Close", event("show", name="lesson", value=None))
    try:
        if lab.view.challenge != "off":
            close = button("Close", event("show", name="challenge", value="off"))
            return challenge_view(lab)
        if lab.view.lesson is None:
            return []
        found, (key, place) = lesson(lab.view.lesson[0]), lab.view.lesson
    except KnotlabError as error:
        return [row(note(str(error), "problem"), close, kind="spread")]
    place, last = max(0, min(place, len(found.steps) - 1)), len(found.steps) - 1
    moves = row(
        button("Back", event("learn", value=key, step=place - 1), disabled=place == 0),
        button("Next", event("learn", value=key, step=place + 1), "primary", disabled=place == last),
        close,
    )
    step = found.steps[place]
    return [
        row(html.H2(f"{found.title} · {place + 1} of {last + 1}"), moves, kind="spread wrap"),
        dcc.Markdown(step.text, className="prose"),
        html.P(step.task, className="task") if step.task else None,
    ]


MENU = Panel("learn", picker)
PANEL = Panel("lesson", view, fallback=lambda error: [])
