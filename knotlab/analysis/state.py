"""The analysis: the page's whole state, the unit of undo, the link and the saved file.

These fields are a stored format. Adding one with a default is safe; any other change needs a new
version in `storage/links.py`, with a migration.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from knotlab.data.lessons.questions import Hidden
from knotlab.data.lessons.questions import Question as StepQuestion
from knotlab.data.reading import ReadOptions, Table
from knotlab.data.samples import BLANK
from knotlab.data.simulation import Simulation
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.errors import is_series
from knotlab.models.spec import Spec

from .edits import Edits
from .holdout import ListedSplit, Split
from .questions import Question
from .rows import Filter, Selection, select


@dataclass(frozen=True)
class Source:
    kind: Literal["sample", "upload"]
    key: str
    name: str = ""
    digest: str = ""  # of an upload, by which it is known when it is uploaded again
    shared: bool = False
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (frozen)
    simulation: Simulation | None = None
    edits: Edits = Edits()  # noqa: RUF009 (frozen)

    @property
    def is_made_afresh(self) -> bool:
        """Whether any server can make its table from these fields alone."""
        return bool(self.simulation) or (self.kind, self.key) == ("sample", BLANK)

    @property
    def unedited(self) -> "Source":
        return replace(self, edits=Edits(in_copy=self.edits.in_copy))

    @property
    def private(self) -> bool:
        return self.kind == "upload" and not self.shared


@dataclass(frozen=True)
class Card:
    id: int  # from 1; it sets the colour
    spec: Spec
    hidden: bool = False
    locked: tuple[float, ...] = ()  # knots that a search leaves in place


@dataclass(frozen=True)
class FigureStyle:
    """How the plot looks when it is taken away. What is empty or None is as on the page."""

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_from: float | None = None
    x_to: float | None = None
    y_from: float | None = None
    y_to: float | None = None
    size: Literal["page", "column", "square", "slide"] = "page"
    text: Literal["small", "medium", "large"] = "medium"
    knots: bool = True  # label them
    equation: bool = False
    caption: bool = True


@dataclass(frozen=True)
class View:
    """What is on show. Changing it changes no result, and is no step of undo."""

    selected: int = 1
    knot: int = 0  # the knot in hand
    tab: str = "fit"
    band: Literal["confidence", "prediction", "none"] = "confidence"
    basis: bool = False
    adjusted: bool = True
    snap: bool = False
    picked: tuple[int, ...] = ()  # positions in the table
    question: Question | None = None  # put to the selected model in the Ask tab
    classic: bool = False  # the classic regression summary
    page: int = 0  # of the partial-residual plots
    rival: int | None = None  # the card that the selected one is tested against
    validate: bool = False  # cross-validate even a large table
    explore: str = "complexity"
    typed: tuple[tuple[str, str], ...] = ()  # the row to predict
    new_rows: Source | None = None
    forecast: int = 0
    sort: tuple[str, bool] | None = None  # the preview's column, and whether it descends
    truth: bool = False
    fan: bool = False
    challenge: Literal["off", "playing", "revealed"] = "off"
    lesson: tuple[str, int] | None = None
    not_subjects: str | None = None  # a column that was proposed as the subjects, and declined
    all_columns: bool = False  # share and save every column
    opening: Source | None = None  # a file that gives no table yet, whose cells are on show
    binned: bool = False  # means in bins of x
    figure: FigureStyle = FigureStyle()
    first_row: int = 0  # of the table, as it is scrolled
    criteria: bool = False  # every column of the comparison
    strip: Literal["error", "residuals", "slope", "curvature"] = "error"
    weighted: bool = True  # the basis is drawn times its coefficients
    pieces: bool = False  # the selected curve has a colour for each piece
    misses: Literal["off", "lines", "squares"] = "off"  # how residuals are drawn on the plot
    line: tuple[float, float] | None = None  # the heights of the two handles of "My line"
    editing: bool = False  # points can be dragged, added and deleted


@dataclass(frozen=True)
class Progress:
    """A student's way through a lesson or homework. A step is known by its place or its id."""

    hide: tuple[Hidden, ...] = ()  # on this step
    answers: tuple[tuple[int, str], ...] = ()
    work: tuple[tuple[int, "Analysis"], ...] = ()  # as it was left on other steps
    revealed: tuple[int, ...] = ()  # the steps whose answer was asked for

    def with_answer(self, step: int, answer: str) -> "Progress":
        answers = dict(self.answers) | {step: answer}
        return replace(self, answers=tuple(pair for pair in sorted(answers.items()) if pair[1]))


@dataclass(frozen=True)
class AssignmentStep:
    id: int  # answers are kept under it, so that steps can be reordered once they are issued
    start: "Analysis"
    text: str = ""
    question: StepQuestion | None = None
    hide: tuple[Hidden, ...] = ()
    points: float = 1.0


@dataclass(frozen=True)
class Assignment:
    id: str
    title: str = "Homework"
    marked: bool = True  # otherwise it is practice, with feedback at once
    individual: bool = False  # each student gets their own draw of a simulated table
    steps: tuple[AssignmentStep, ...] = ()
    last_id: int = 0

    def with_step(self, step: AssignmentStep) -> "Assignment":
        return replace(self, steps=tuple(step if each.id == step.id else each for each in self.steps))

    def step(self, step: int) -> AssignmentStep:
        for each in self.steps:
            if each.id == step:
                return each
        raise KnotlabError("That step has been removed. Undo to bring it back.")


@dataclass(frozen=True)
class Homework:
    """An assignment in the hands of its teacher or of a student."""

    assignment: Assignment
    teacher: bool = False
    step: int = 0  # the id of the one on show
    student: str = ""  # who is working on it, or whose analysis the teacher is looking at
    hand_ins: tuple[str, ...] = ()  # the keys of the uploads that hold them


@dataclass(frozen=True)
class Analysis:
    source: Source
    x: str
    y: str
    cards: tuple[Card, ...] = ()
    filters: tuple[Filter, ...] = ()
    excluded: tuple[int, ...] = ()  # positions in the table
    holdout: float = 0.0
    seed: int = 1
    listed_split: ListedSplit | None = None
    test: Literal["hidden", "shown", "spent"] = "hidden"  # spent: a model changed while its error showed
    view: View = View()
    unmigrated: bool = False  # it is from format 1, and `migrate_with_table` has yet to see it
    progress: Progress = Progress()
    homework: Homework | None = None

    @property
    def private(self) -> bool:
        parts = self.source, self.view.new_rows, self.view.opening, *dict(self.progress.work).values()
        return self.has_key or any(each.private for each in parts if each)

    @property
    def has_key(self) -> bool:
        """Whether it is a teacher's, and so holds an assignment's answers."""
        return bool(self.homework and self.homework.teacher)

    @property
    def hidden(self) -> set[Hidden]:
        """What would give an answer away."""
        playing: set[Hidden] = {"search", "scores"} if self.view.challenge == "playing" else set()
        return {*self.progress.hide, *playing}

    @property
    def alone(self) -> "Analysis":
        """Without the lesson or homework that it is part of."""
        return replace(self, progress=Progress(), homework=None).with_view(lesson=None)

    def in_place_of(self, other: "Analysis") -> "Analysis":
        """Within the lesson or homework that `other` is part of."""
        within = replace(self, progress=other.progress, homework=other.homework)
        return within.with_view(lesson=other.view.lesson)

    @property
    def is_series(self) -> bool:
        return any(is_series(card.spec) for card in self.visible)

    @property
    def visible(self) -> list[Card]:
        return [card for card in self.cards if not card.hidden]

    @property
    def selected(self) -> Card | None:
        visible = self.visible
        return next(
            (card for card in visible if card.id == self.view.selected), visible[0] if visible else None
        )

    @property
    def columns(self) -> list[str]:
        """The columns in use, by hidden models too."""
        terms = (name for card in self.cards for name in card.spec.columns)
        return list(dict.fromkeys([self.x, self.y, *terms, *(rule.column for rule in self.filters)]))

    def rows_for(self, specs: Sequence[Spec], table: Table) -> Selection:
        split = Split(self.holdout, self.seed, table.origin, self.listed_split)
        return select(table.frame, self.x, self.y, specs, self.filters, self.excluded, split)

    def common_rows(self, table: Table) -> Selection:
        """The rows that the visible models share. A broken model never blanks the others."""

        def usable(spec: Spec) -> bool:
            try:
                return bool(self.rows_for([spec], table))
            except KnotlabError:
                return False

        specs = [card.spec for card in self.visible]
        try:
            return self.rows_for(specs, table)
        except KnotlabError:
            return self.rows_for(list(filter(usable, specs)), table)

    def moved(self, move: Callable[[Array], Array]) -> "Analysis":
        """With its positions in another table. `move` drops those that have none there."""

        def moved(rows: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(move(np.array([row for row in rows if 0 <= row < 2**62], dtype=int)).tolist())

        listed = self.listed_split and replace(self.listed_split, rows=moved(self.listed_split.rows))
        after = replace(self, excluded=moved(self.excluded), listed_split=listed)
        return after.with_view(picked=moved(self.view.picked))

    def card(self, card: int) -> Card:
        for each in self.cards:
            if each.id == card:
                return each
        raise KnotlabError("That model has been removed. Undo to bring it back.")

    def with_card(self, card: Card) -> "Analysis":
        return replace(self, cards=tuple(card if each.id == card.id else each for each in self.cards))

    def with_view(self, **changes: Any) -> "Analysis":
        return replace(self, view=replace(self.view, **changes))
