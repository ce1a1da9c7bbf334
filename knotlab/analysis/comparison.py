"""The comparison of an analysis's models: their figures, which is best, and why."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.models.breaks import knots_supported
from knotlab.models.errors import is_series
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit, has_basis
from knotlab.models.observations.weights import weighting
from knotlab.models.spec import Spec
from knotlab.models.validation.cross_validation import CrossValidation, cross_validate
from knotlab.models.validation.scores import Scores, held_out_scores
from knotlab.runtime.jobs import Pending

from .lab import Lab
from .ranking import TIE, inflation, predicts_worse, scores
from .scheduling import LIVE_ROWS, cached_result, is_dear_to_search, run_job
from .state import Card
from .titles import title_of

VALIDATED_ROWS = 50_000  # past this, cross-validation waits to be asked for
FAR_CLOSER = 100  # in AICc
LUCK = "such a lead can be luck when the misses are uneven or come in runs"
TOO_LARGE = "has too many parameters for the rows"
R2_SHOWN = 1e-4  # the last decimal of R² in the table


@dataclass(eq=False)
class Entry:
    card: Card
    fit: Fit
    title: str
    statistics: dict[str, float] = field(default_factory=dict)  # NaN where one is not defined
    pending: set[str] = field(default_factory=set)  # the statistics that are not there yet
    unranked: str = ""  # why it cannot be compared with the selected model
    supported: bool | None = True  # whether a test agrees with its chosen knots; None until that is known
    untested: str = ""  # why that test could not be made
    score: float = math.nan  # AICc, allowing for the noise
    validation: CrossValidation | None = None

    @property
    def aicc(self) -> float:
        return self.statistics["aicc"]


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]
    best: Entry | None
    sentence: str


def compare(lab: Lab, live: bool = False) -> Comparison:
    """During a gesture (`live`), only the selected model has its errors, and only those that come quickly."""
    entries = [Entry(card, fit, title_of(lab.analysis, card)) for card, fit in lab.fits]
    if not entries:
        return Comparison([], None, "")
    selected = lab.analysis.selected
    anchor = next((entry for entry in entries if entry.card is selected), entries[0])
    weighted = len({weighting(entry.fit.spec) for entry in entries}) == 1
    for entry in entries:
        entry.unranked = _unranked(entry.fit, anchor.fit)
        entry.statistics = {
            name: entry.fit.summary().value(name) for name in ("r2", "adj_r2", "aicc", "bic", "edf")
        }
    ranked = [entry for entry in entries if not entry.unranked]
    noise = _inflation(lab, [e.fit for e in ranked], live) if ranked[1:] else 1.0
    for entry, score in zip(ranked, scores([e.fit for e in ranked], noise or 1.0), strict=True):
        entry.score = score
    ranked.sort(key=lambda e: (e.score, e.fit.edf))
    leader = None
    for entry in ranked:
        if entry.fit.spec.estimated and not entry.fit.exact:
            entry.supported = _supported(lab, entry, live)
        if entry.supported is not False:
            leader = entry if entry.supported and noise else None
            break
    best, verdict = _verdict(ranked, leader) if leader else (None, _undecided(ranked, noise))
    for entry in [anchor] if live else entries:
        for errors in (_fitted, _validation, _tested):
            found = errors(lab, entry, weighted, live)
            entry.statistics |= {name: value for name, value in found.items() if value is not None}
            entry.pending |= {name for name, value in found.items() if value is None}
    sentences = [
        verdict if entries[1:] else "Add another model to compare with this one.",
        _disagreement(best, ranked) if best and weighted and not live else "",
        _at_best_places(anchor),
        *(f"{e.title} {e.unranked}." for e in entries if e.unranked not in ("", TOO_LARGE)),
    ]
    if ranked and (large := [entry.title for entry in entries if entry.unranked == TOO_LARGE]):
        sentences.append(f"There are too few rows to rank {formats.listing(large)}.")
    if not weighted:
        sentences.append("The models' weights differ, so the misses count all rows equally.")
    if any(entry.fit.spec.log_y for entry in entries):
        sentences.append("Under log y, only the miss on new data is in the units of y.")
    return Comparison(entries, best if entries[1:] else None, " ".join(filter(None, sentences)))


def _at_best_places(entry: Entry) -> str:
    """Explains why badly placed knots seem to do better on new rows than on their own."""
    cv, rmse = (entry.statistics.get(name, math.nan) for name in ("cv", "rmse"))
    if entry.fit.spec.knots_from != "dragged" or entry.fit.spec.log_y or not cv < rmse:
        return ""
    return f"On new data, {entry.title} is scored with its knots in their best places."


def _unranked(fit: Fit, anchor: Fit) -> str:
    if (fit.spec.family, fit.spec.log_y) != (anchor.spec.family, anchor.spec.log_y):
        return "models y on another scale than the selected model, and is not ranked"
    if not estimator_of(fit.spec).has_likelihood:
        return "has no likelihood, and is not ranked"
    if fit.restricted:
        return "is fitted by REML, whose likelihood cannot be ranked"
    if not (fit.df_residual >= 1 if fit.exact else math.isfinite(fit.summary().value("aicc"))):
        return TOO_LARGE  # as many parameters as rows pass through any points
    return ""


def _inflation(lab: Lab, fits: list[Fit], live: bool) -> float | None:
    """None until it is known. A gesture keeps the figure from before it."""
    fits = [fit.held or fit for fit in fits]
    name = ("inflation", *(fit.spec for fit in fits))
    try:
        if fits[0].n <= LIVE_ROWS:
            return inflation(fits)
        return (
            cached_result(lab, name, Spec()) if live else run_job(lab, name, Spec(), lambda: inflation(fits))
        )
    except Pending:
        return None


def _supported(lab: Lab, entry: Entry, live: bool) -> Any:
    """Like cross-validation, this does not depend on where the chosen knots are."""
    spec = entry.card.spec.search_spec()
    try:
        if live and (entry.fit.n > LIVE_ROWS or spec.estimator):
            return cached_result(lab, "supported", spec)
        return run_job(lab, "supported", spec, lambda: knots_supported(entry.fit))
    except Pending:
        return None
    except KnotlabError as error:  # such as a deadline, which says nothing about the knots
        entry.untested = str(error)
        return None


def _fitted(lab: Lab, entry: Entry, weighted: bool, live: bool) -> dict[str, float | None]:
    fit, figures = entry.fit, {}
    plain = weighted or fit.observations.w is None

    def error(errors: np.ndarray) -> float:
        return math.sqrt(fit.observations.mean_square(errors) if plain else np.square(errors).mean())

    quick = fit.n <= LIVE_ROWS
    figures["rmse"] = fit.summary().rmse if plain else error(fit.residuals) if quick or not live else None
    try:
        if quick and has_basis(fit) and not fit.loo_refits:
            figures["loo"] = error(fit.loo_errors)
        elif live:
            figures["loo"] = None
        elif fit.loo_refits and not quick and not lab.view.validate:
            figures["loo"] = math.nan
        else:
            figures["loo"] = run_job(lab, ("loo", plain), entry.card.spec, lambda: error(fit.loo_errors))
    except Pending:
        figures["loo"] = None
    except KnotlabError:
        figures["loo"] = math.nan
    return figures


def validated(lab: Lab, card: Card) -> CrossValidation:
    """Every position of the chosen knots shares one result, since each fold searches for its own."""
    a, rows = lab.analysis, lab.observations(card.spec)

    def compute() -> CrossValidation:
        return cross_validate(rows, card.spec, seed=a.seed, forward=a.is_series)

    return run_job(lab, "cv", card.spec.search_spec(), compute, size=8 * rows.n)


def held_out(lab: Lab, card: Card) -> Scores:
    return held_out_scores(lab.fit(card.spec), lab.selection.test)


def validation_waits(lab: Lab, fit: Fit) -> bool:
    """Whether cross-validation is so slow that it has yet to be asked for."""
    slow = fit.n > VALIDATED_ROWS or (bool(fit.spec.estimated) and is_dear_to_search(fit.spec))
    return slow and not lab.view.validate


def _validation(lab: Lab, entry: Entry, weighted: bool, live: bool) -> dict[str, float | None]:
    if validation_waits(lab, entry.fit):
        return {"cv": math.nan}
    try:
        found: Any = (
            cached_result(lab, "cv", entry.card.spec.search_spec()) if live else validated(lab, entry.card)
        )
    except Pending:
        found = None
    except KnotlabError:
        return {"cv": math.nan}
    if found is None:
        return {"cv": None}
    entry.validation = found
    plain = weighted or found.reason or entry.fit.observations.w is None
    return {"cv": math.sqrt(found.error if plain else np.nanmean(np.square(found.residuals)))}


def _tested(lab: Lab, entry: Entry, weighted: bool, live: bool) -> dict[str, float | None]:
    if not lab.analysis.holdout or lab.analysis.test == "hidden":
        return {}
    names, test = ("mse", "rmse", "mae", "r2"), lab.selection.test
    if live and len(test) > LIVE_ROWS:
        return {f"test_{name}": None for name in names}
    scores = held_out_scores(entry.fit, test, weighted)
    return {f"test_{name}": getattr(scores, name) for name in names}


def _doubt(ranked: list[Entry]) -> str:
    if not (doubted := [entry.title for entry in ranked if entry.supported is False]):
        return ""
    return (
        f"{formats.listing(doubted)} scored well, but knots chosen from the data can do that by luck, "
        "and a test does not support them all."
    )


def _undecided(ranked: list[Entry], noise: float | None) -> str:
    """Why no model leads."""
    if not ranked:
        return "There are too few rows to rank these models."
    if noise is None:
        return "The models are ranked once their residuals have been checked."
    if entry := next((entry for entry in ranked if entry.untested), None):
        return f"{entry.title} is not marked best, since its knots could not be tested. {entry.untested}"
    return (
        _doubt(ranked) or f"{ranked[0].title} leads on AICc. It is marked best if a test supports its knots."
    )


def _verdict(ranked: list[Entry], leader: Entry) -> tuple[Entry | None, str]:
    """The best model, if there is one, and why. A gap in AICc is quoted as the table shows it."""
    if leader.fit.exact:
        return leader, f"{leader.title} passes through every point, with the fewest parameters."
    doubt, running = _doubt(ranked), [entry for entry in ranked if entry.supported is not False]
    lowest = min(running, key=lambda entry: entry.aicc)
    if leader.aicc - lowest.aicc > FAR_CLOSER:  # it loses only because a cycle, say, may be noise
        return None, (
            f"No model is marked best. {lowest.title} fits far more closely than {leader.title}, but the "
            "rows cannot show whether it follows a real pattern or noise."
        )
    others = [entry for entry in running if entry is not leader]
    best: Entry | None = leader
    text = f"{leader.title} balances fit and simplicity best"
    luck = f" {lowest.title} has the lowest AICc, but {LUCK}."
    if others and others[0].score - leader.score < TIE:
        best, text = None, _tie(leader, others[0], explained=lowest in (leader, others[0]))
        text += "" if lowest in (leader, others[0]) else luck
    elif lowest is not leader:
        text += f".{luck}"
    else:
        second = min(others, key=lambda entry: entry.aicc, default=None)
        lead = f", {second.aicc - leader.aicc:,.1f} below {second.title}" if second else ""
        text += f": its AICc is the lowest{' of the rest' if doubt else ''}{lead}."
        closest = max(running, key=lambda entry: entry.statistics["r2"])
        higher = closest.statistics["r2"] > leader.statistics["r2"] + R2_SHOWN
        if higher and closest.fit.edf > leader.fit.edf and not doubt:
            text += f" {closest.title} has a higher R², but not by enough for its extra parameters."
    return best, f"{doubt} {text}".lstrip()


def _tie(leader: Entry, rival: Entry, explained: bool) -> str:
    both, gap = f"{leader.title} and {rival.title}", abs(rival.aicc - leader.aicc)
    simpler, other = sorted((leader, rival), key=lambda entry: entry.fit.edf)
    text = f"{both} are too close to call."
    if explained:
        text += f" They are {gap:,.1f} apart in AICc" + ("." if gap < TIE else f", but {LUCK}.")
    if simpler.fit.edf < other.fit.edf - 0.5:
        return f"{text} {simpler.title} is simpler."
    return f"{both} fit equally well." if gap < 0.05 else text


def _disagreement(best: Entry, ranked: list[Entry]) -> str:
    """Random folds of correlated rows favour flexible curves, so there only a simpler rival counts."""
    source = best.fit.noise_source
    leaks = source and source.has_noise and source.noise.correlated and not is_series(best.fit.spec)
    better = [
        entry
        for entry in ranked
        if best.validation and entry.validation and predicts_worse(best.validation, entry.validation)
        if not (leaks and entry.fit.edf > best.fit.edf)
    ]
    if not better:
        return ""
    closest = min(better, key=lambda entry: entry.statistics["cv"])
    return f"Prediction error disagrees: {closest.title} misses new data by clearly less."
