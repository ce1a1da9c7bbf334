"""From a spec that asks for knots to the spec that has them."""

from dataclasses import replace

from knotlab.errors import KnotlabError

from ..design.knots import checked_knots
from ..fits import fit_basis
from ..observations import Observations
from ..progress import portion
from ..rules import has_own_knots
from ..search.groups import group_of_fit, with_own_knots
from ..search.observed import on_observed_values
from ..search.refits import best_knots_by_refits, needs_refits
from ..spec import Spec
from .count_path import KnotCountPath
from .detection import detect

BACKFITS = 3  # rounds of searching the groups and refitting the terms that they share


def search_knots(observations: Observations, spec: Spec) -> Spec:
    """`spec` with `find_knots` more knots than it has: on each curve, where groups have their own."""
    kept = checked_knots(observations, spec.knots or ())
    fixed = kept if spec.knots_from == "given" else spec.fixed
    count, held = (
        spec.find_knots or 0,
        replace(spec, knots=kept, find_knots=None, knots_from="given", fixed=()),
    )
    if has_own_knots(spec) and observations.groups > 1:
        found = _in_each_group(observations, held, count)
    else:
        found = _on_one_curve(observations, held, count)
    return replace(
        held, knots=found.knots, jumps=found.jumps, owners=found.owners, knots_from="searched", fixed=fixed
    )


def _on_one_curve(obs: Observations, held: Spec, count: int | str) -> Spec:
    found = _anywhere(obs, held, count)
    return on_observed_values(obs, held, found) if held.get("observed_knots") else found


def _anywhere(obs: Observations, held: Spec, count: int | str) -> Spec:
    """Where the loss needs refits, Auto's count is still that of the free least-squares model."""
    path = KnotCountPath.of(obs, held)
    if needs_refits(held):
        count = detect(path).count if count == "auto" else int(count)
        return best_knots_by_refits(obs, held, count) if count else held
    return detect(path).spec if count == "auto" else path.best(int(count))


def _in_each_group(obs: Observations, held: Spec, count: int | str) -> Spec:
    """A group with too few rows for the knots gets none."""
    spec, rounds = held, BACKFITS if obs.terms else 1
    for done in range(rounds):
        fit, found, refusals = fit_basis(obs, spec), {}, []
        for number in range(obs.groups):
            with portion(done * obs.groups + number, rounds * obs.groups):
                try:
                    group = group_of_fit(fit, number)
                    kept = [knot for knot in group.spec.knots or () if knot in (held.knots or ())]
                    knots = _on_one_curve(group.obs, group.spec.with_knots(kept), count).knots or ()
                    found[group.level] = [knot for knot in knots if knot not in kept]
                except KnotlabError as refusal:
                    refusals.append(refusal)
        if not found:
            raise KnotlabError(f"No group of {held.group} can carry these knots. {refusals[0]}")
        spec = with_own_knots(held, found)
    return spec
