"""What a step or the challenge hides is left out on the server, so it never reaches the browser."""

from knotlab.analysis.lab import Lab
from knotlab.data.lessons.questions import Hidden
from knotlab.errors import KnotlabError

RESULTS: tuple[Hidden, ...] = ("search", "scores", "equation")


def check_shown(lab: Lab, *gives_away: Hidden) -> None:
    if lab.analysis.hidden.intersection(gives_away):
        if lab.view.challenge == "playing":
            raise KnotlabError("That would give the challenge away. Reveal the optimum first.")
        raise KnotlabError("That is hidden on this step, because it would give the answer away.")
