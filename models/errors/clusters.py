"""Errors for rows that come in subjects: CR2 with Satterthwaite's df (Bell and McCaffrey, 2002)."""

import numpy as np

from ..arrays import Array
from .linearisation import Linearisation, Meat
from .sandwich import empirical_df

# Beyond either, no subject has much leverage, and the plain sandwich is scaled by C / (C − 1).
MOST_SUBJECTS = 2000
MOST_CELLS = 10_000_000  # subjects × terms²


def clustered(fit: Linearisation) -> Meat:
    """With G = q'q over a subject's rows, (I − q q')^(−1/2) q = q (I − G)^(−1/2): only G is needed.

    A direction that one subject alone decides, such as its own level, keeps the textbook's variance.
    """
    subjects = fit.observations.cluster
    assert subjects is not None
    scores = fit.sums(subjects, fit.pearson)
    count = len(scores)
    if count > MOST_SUBJECTS or count * fit.width**2 > MOST_CELLS:
        return Meat(scores.T @ scores * count / (count - 1), "cr1", empirical_df(scores), empirical=True)
    members = np.split(np.argsort(subjects, kind="stable"), np.bincount(subjects).cumsum()[:-1])
    values, vectors = np.linalg.eigh(np.array([q.T @ q for q in map(fit.q, members)]))
    own = values > 1 - 1e-9
    lift = np.where(own, 0, np.maximum(1 - values, 1e-9) ** -0.5)

    def matrices(eigenvalues: Array) -> Array:
        return (vectors * eigenvalues[:, None, :]) @ vectors.mT

    scores = np.einsum("cij,cj->ci", matrices(lift), scores)
    alone = matrices(own).sum(axis=0)
    crossing, squared = matrices(values * lift), matrices(values * lift**2)

    def df_of_few(contrasts: Array) -> Array:
        cross = (crossing @ contrasts.T).transpose(2, 0, 1)  # [contrast, subject, term]
        lengths = np.einsum("cjk,kj->kc", squared @ contrasts.T, contrasts)
        inner = np.square(cross).sum(axis=2)
        pairs = cross.mT @ cross if count > fit.width else cross @ cross.mT
        spread = (lengths**2 - 2 * lengths * inner).sum(axis=1) + np.square(pairs).sum(axis=(1, 2))
        rest = np.einsum("ij,ij->i", contrasts @ alone, contrasts)
        total = (lengths - inner).sum(axis=1) + rest
        return np.maximum(total**2 / np.maximum(spread + rest**2 / fit.df_resid, 1e-300), 1)

    def df(contrasts: Array) -> Array:
        parts = np.array_split(contrasts, 1 + len(contrasts) * count * fit.width // 1_000_000)
        return np.concatenate([df_of_few(part) for part in parts])

    return Meat(scores.T @ scores + alone * fit.dispersion, "cr2", df, empirical=True)
