"""The default: the textbook's errors while the residuals behave, and otherwise a sandwich that fits them."""

from knotlab import formats

from .base import ErrorModel
from .linearisation import Meat
from .modelled import Correlated, uneven
from .noise import Noise
from .sandwich import hc3

MODELLED_CASES = 1000  # in more, squared residuals are steady enough, and they assume no form for the spread
CLEAR = 0.01  # the p-value below which uneven spread is stated as a fact


def _weights_are_doubtful(noise: Noise) -> bool:
    """A count or a single yes/no has no precision of its own, so its weight must be a survey's."""
    obs = noise.observations
    return bool(noise.fit.spec.weights) and (
        obs.binary or not (obs.family.least_squares or obs.family.has_event)
    )


def _is_correlated(noise: Noise) -> bool:
    return noise.correlated and noise.has_process


def automatic(noise: Noise) -> Meat | None:
    if _is_correlated(noise):
        return Correlated(noise).meat()
    if _weights_are_doubtful(noise) or (noise.uneven_in and noise.observations.cases > MODELLED_CASES):
        return hc3(noise.fit)
    return uneven(noise) if noise.uneven_in else None


def explain(noise: Noise) -> str:
    obs, spec, seen = noise.observations, noise.fit.spec, []
    # A curve that misses a pattern passes for uneven spread too.
    misfit = _is_correlated(noise) and (noise.misshapen or noise.wanders)
    clear = noise.spread_p_value < CLEAR
    if noise.uneven_in and not misfit and (clear or not _is_correlated(noise)):
        seen.append(
            f"the spread of {obs.y_label} {'changes' if clear else 'may change'} with {noise.uneven_in[0]}"
        )
    if _is_correlated(noise):
        seen.append(f"rows that are close in {spec.time or obs.axis.name} have similar residuals")
    if _weights_are_doubtful(noise):
        seen.append(f"{spec.weights} is taken as survey weights, not as counts of cases")
    if not seen:
        return ""
    sentence = f"Intervals and tests allow for what the data show: {formats.listing(seen)}."
    if _is_correlated(noise) and noise.misshapen:
        return f"{sentence} The cause seems to be a bend that this curve misses."
    if _is_correlated(noise) and noise.wanders:
        return (
            f"{sentence} The series wanders or the curve misses a pattern, so even these may be too narrow."
        )
    return sentence


AUTOMATIC = ErrorModel(
    "Automatic",
    lambda spec, n, phi: "The residuals were checked for uneven spread and for correlation.",
    automatic,
    textbook=True,
    explain=explain,
)
