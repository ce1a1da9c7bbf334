"""A step's question, and what a step may hide. Both are part of the stored formats."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "choice", "knot", "text"]
Hidden = Literal["search", "scores", "equation", "truth"]


@dataclass(frozen=True)
class Question:
    """Everything after `choices` is the key, which marked work keeps from the student."""

    kind: Kind
    choices: tuple[str, ...] = ()
    answer: str = ""  # as typed: a number, a place on x, or one of the choices
    measure: str = ""  # instead of an answer, the figure of the step's model that gives it
    tolerance: str = ""  # as typed: an amount, or a percentage of the answer
    why: str = ""  # shown with the right answer

    def without_key(self) -> "Question":
        return Question(self.kind, self.choices)
