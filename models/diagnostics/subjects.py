"""Finding a column that names subjects whose rows share their residuals."""

import re

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import ERRORS
from ..fits import Fit
from ..observations.axis import as_numbers, is_dated, is_quantity

ID_WORDS = {
    *("id", "subject", "subj", "participant", "patient", "person", "respondent", "individual", "student"),
    *("pupil", "child", "athlete", "player", "customer", "user", "animal", "chick", "mouse", "rat", "cow"),
    *("dog", "fish", "bird", "tree", "plant", "seed", "specimen", "donor", "cluster", "litter", "household"),
}
NUMBERING = {"no", "nr", "num", "number", "code"}
FEWEST_SUBJECTS = 5
MOST_ROWS = 20_000  # the table's first, so that subjects stay whole
LEVEL = 0.001
SHARED = 0.1  # the least share of the residuals' variance that lies between subjects


def is_named_as_id(column: pd.Series) -> bool:
    """Whether it holds labels or whole numbers, under a name such as Subject, patient_no or userID."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(column.name))]
    named = "id" in words or (len(own := set(words) - NUMBERING) == 1 and own <= ID_WORDS)
    return named and _may_label(column.head(MOST_ROWS))


def _may_label(column: pd.Series) -> bool:
    return not is_quantity(column) or (not is_dated(column) and not (as_numbers(column.dropna()) % 1).any())


def _is_laid_out_as_id(codes: Array, x: Array) -> bool:
    """Each label is measured once at each of several values of x, which the labels share."""
    pairs = pd.DataFrame({"code": codes, "x": x})
    return bool(pairs.duplicated().mean() < 0.02 and pairs["x"].duplicated().mean() > 0.7)


def _shared_variance(codes: Array, residuals: Array) -> float:
    """The intraclass correlation by one-way ANOVA, or 0 where chance would explain it."""
    from scipy.special import fdtrc

    sizes, centred = np.bincount(codes), residuals - residuals.mean()
    between = float((np.bincount(codes, centred) ** 2 / sizes).sum())
    df, df_within = len(sizes) - 1, len(codes) - len(sizes)
    ratio = between / df / max((centred @ centred - between) / df_within, 1e-300)
    return (ratio - 1) / (ratio - 1 + sizes.mean()) if fdtrc(df, df_within, ratio) < LEVEL else 0.0


def id_columns(table: pd.DataFrame, used: Array, x: str) -> dict[str, Array]:
    """The columns that look like IDs, each with its codes in the first of the rows `used`; −1 is missing."""
    head, found = table.iloc[used[:MOST_ROWS]], {}
    for name in head.columns.drop(x):
        if not _may_label(head[name]):
            continue
        codes = pd.factorize(head[name])[0]
        known = codes >= 0
        if FEWEST_SUBJECTS <= codes.max() + 1 <= known.sum() / 1.5 and (
            is_named_as_id(head[name]) or _is_laid_out_as_id(codes[known], head[x].to_numpy()[known])
        ):
            found[name] = codes
    return found


def likely_subjects(fit: Fit, ids: dict[str, Array]) -> str | None:
    """The one of the `id_columns` to propose as `cluster`, if any."""
    obs, spec = fit.observations, fit.spec
    if not ids or spec.cluster or fit.exact or not ERRORS[spec.errors].by_subject:
        return None
    residuals = obs.in_frame_order(fit.pearson)[:MOST_ROWS]
    shares = {
        name: _shared_variance(codes[codes >= 0], residuals[codes >= 0])
        for name, codes in ids.items()
        if name not in (obs.y_name, spec.time, spec.weights, spec.counts)
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= SHARED else None
