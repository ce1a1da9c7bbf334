"""The names of an analysis's models, and the sentence on its rows."""

from functools import lru_cache

from knotlab import formats
from knotlab.models.errors import ERRORS
from knotlab.models.estimators import estimator_of
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec

from .rows import Selection
from .state import Analysis, Card


def title_of(analysis: Analysis, card: Card) -> str:
    """The model's name with what sets it apart, numbered if another has the same."""
    traits = tuple((each.id, model_name(each.spec), *_traits(each.spec)) for each in analysis.cards)
    return _titles(traits)[card.id]


@lru_cache(maxsize=256)
def _titles(cards: tuple[tuple, ...]) -> dict[int, str]:
    """Each card is its id, its model's name, and then its traits."""
    shared = set.intersection(*(set(card[2:]) for card in cards))
    names = [", ".join(part for part in card[1:] if part not in shared) for card in cards]
    return {
        card[0]: f"{name} {names[: j + 1].count(name)}" if names.count(name) > 1 else name
        for j, (card, name) in enumerate(zip(cards, names, strict=True))
    }


def _traits(spec: Spec) -> list[str]:
    traits = {
        "log x": spec.log_x,
        "log y": spec.log_y,
        "season": spec.season,
        formats.count(spec.lags, "lag"): spec.lags,
        ERRORS[spec.errors].label: spec.errors != Spec.errors,
    }
    return [trait for trait, present in traits.items() if present]


def model_name(spec: Spec) -> str:
    return SHAPES[spec.model].label + (f", {estimator_of(spec).label}" if spec.estimator else "")


def rows_sentence(rows: Selection) -> str:
    apart = {"held out for testing": len(rows.held_out)} if len(rows.held_out) else {}
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in (rows.left_out | apart).items())
    if not reasons:
        return f"All {formats.count(len(rows.used), 'row')} used."
    return f"{len(rows.used):,} of {len(rows.frame):,} rows used. Left out: {reasons}."
