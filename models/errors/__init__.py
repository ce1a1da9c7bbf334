"""The registry of error models."""

from dataclasses import replace

from ..spec import Spec
from .ar1 import AR1
from .automatic import AUTOMATIC
from .base import ErrorModel
from .clusters import clustered
from .linearisation import Meat
from .modelled import Correlated
from .noise import Noise
from .sandwich import LAG, hc3, newey_west, newey_west_lag


def _newey_west(noise: Noise) -> Meat:
    """It is too confident in all but long series, so a model of the noise bounds its intervals."""
    return replace(newey_west(noise.fit), at_least=Correlated(noise).meat() if noise.has_process else None)


def _explain_ties(noise: Noise) -> str:
    obs = noise.observations
    if not obs.timeline.tied:
        return ""
    return (
        f"Several rows share a value of {obs.spec.time or obs.axis.name}, so they are not one series. "
        "If they are repeated measurements, name the column of subjects."
    )


ERRORS: dict[str, ErrorModel] = {
    "auto": AUTOMATIC,
    "independent": ErrorModel(
        "Independent",
        lambda spec, n, phi: "Errors were taken to be independent.",
        uneven="never",
        serial="never",
        textbook=True,
        by_subject=False,
    ),
    "robust": ErrorModel(
        "Uneven spread (HC3)",
        lambda spec, n, phi: "Standard errors are robust to unequal variance (HC3).",
        lambda noise: replace(hc3(noise.fit), df=None, empirical=False),
        uneven="always",
        serial="never",
    ),
    "newey_west": ErrorModel(
        "Newey–West",
        lambda spec, n, phi: f"Standard errors are Newey–West, with lag {newey_west_lag(spec, n)}.",
        _newey_west,
        parameters=(LAG,),
        uneven="always",
        serial="always",
        reach=newey_west_lag,
        explain=_explain_ties,
    ),
    "ar1": AR1,
}


def by_subject(spec: Spec) -> bool:
    return spec.cluster is not None and ERRORS[spec.errors].by_subject


def meat_of(noise: Noise) -> Meat | None:
    """None where the textbook's covariance holds."""
    spec = noise.fit.spec
    return clustered(noise.fit) if by_subject(spec) else ERRORS[spec.errors].meat(noise)


def is_series(spec: Spec) -> bool:
    """Whether the model treats its rows as one time series, so that it may only be tested on later ones."""
    timed = spec.season or spec.time or ERRORS[spec.errors].serial == "always"
    return bool(spec.lags or (timed and not spec.cluster))
